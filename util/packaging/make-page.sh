#!/bin/sh
# usage: make-page.sh PROF SOURCE.md PAGE
# Makes a man page. A command's summary, usage and options come from its own -h.
set -eu

prof=$1 source=$2 page=$3
section=${page##*.}
name=$(basename "$page" ".$section")
command=${name#prof}
command=${command#-}

command -v lowdown >/dev/null || {
	echo "The man pages cannot be built without lowdown. Install the package lowdown, or run 'make deps'." >&2
	exit 1
}

# shellcheck disable=SC2086 # prof itself has no word
help() { "$prof" $command "$@" -h; }

# An option's description starts in column 27, on its own line or the next.
options() {
	help "$@" | awk '
		function escaped(text) { gsub(/[][*_<>\\]/, "\\\\&", text); return text }
		/^    -|^        --/ {
			head = substr($0, 25, 2) == "  " ? substr($0, 1, 26) : $0
			rest = substr($0, length(head) + 1)
			gsub(/^ +| +$/, "", head)
			printf "\n\n**%s**\n: %s", escaped(head), escaped(rest)
		}
		/^                          / { printf " %s", escaped(substr($0, 27)) }
		END { print "\n" }'
}

# Cells hold sentences, for which a terminal's columns are too narrow.
tables_as_lists() {
	awk '
		!/^[|]/ { nr_rows = 0; print; next }
		{ gsub(/\\[|]/, "\001"); count = split($0, cells, / *[|] */) - 1 }
		++nr_rows == 1 { split($0, titles, / *[|] */) }
		nr_rows > 2 {
			text = ""
			for (i = 3; i <= count; i++)
				if (cells[i] != "")
					text = text (text ? ". " : "") (count > 3 ? "*" titles[i] ":* " : "") cells[i]
			text = cells[2] (text ? "\n: " text : "")
			gsub(/\001/, "|", text)
			print text "\n"
		}
		nr_rows == 1 && count == 3 { print "*" titles[2] " / " titles[3] "*\n" }'
}

# A link becomes the name of a page, and the examples that come first get a heading.
body() {
	sed -E -e '1d; s/^##/#/; s/\[([^]]*)\]\(#[^)]*\)/\1/g' \
		-e 's/\[([^]]*)\]\((prof[a-z-]*)\.md[^)]*\)/\1 (**\2**(1))/g' \
		-e 's/\[([^]]*)\]\(([a-z-]*)\.md[^)]*\)/\1 (**prof-\2**(7))/g' "$source" |
		awk '
			/^# / { $0 = toupper($0); part = "text" }
			/^    / && !part { print "# EXAMPLES\n"; part = "examples" }
			/^[^ ]/ && part != "text" { print "# DESCRIPTION\n"; part = "text" }
			{ print }' | tables_as_lists
}

markdown() {
	if [ "$section" = 7 ]; then
		printf '# NAME\n\n%s - %s\n\n' "$name" "$(sed -n '1s/^# //p' "$source")"
		body
		return
	fi
	printf '# NAME\n\n%s - %s\n\n' "$name" "$(help | sed -n '4s/^ \(.*\)\.$/\1/p')"
	printf '# SYNOPSIS\n\n    %s\n\n' "$(help | sed -n 's/^ Usage: //p')"
	body
	printf '\n# OPTIONS\n'
	options
	[ -z "$command" ] || for inner in $("$prof" complete -- "$command" '' | cut -f1); do
		printf '## %s %s\n' "$command" "$inner"
		options "$inner"
	done
}

mkdir -p "$(dirname "$page")"
markdown | lowdown -s -Tman --out-no-smarty --parse-no-metadata --parse-no-autolink --parse-no-super \
	-M "title=$(echo "$name" | tr '[:lower:]' '[:upper:]')" -M "section=$section" -M "volume=prof Manual" \
	-M "source=$("$prof" version)" -M "date=$(date -u -r "$source" +%F)" -o "$page"
# A hyphen would change an option's name. lowdown's own lists come apart at the end of a page.
sed -i -z -E -e 's/\n\.SH/\n.nr HY 0\n.nh\n.ad l&/' \
	-e 's/\.LP\n([^\n]*)\n\.if n \\\n\.sp -1v\n\.if t \\\n\.sp -0.25v\n\.IP "" 5n/.TP 5n\n\1/g' "$page"
