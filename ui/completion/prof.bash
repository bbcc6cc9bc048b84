# shellcheck shell=bash
# Completion of prof for bash. Where prof offers nothing, bash offers files.

_prof() {
	local line=${COMP_LINE:0:COMP_POINT} words=() word
	# COMP_WORDS is also split at the ':' of a tracepoint and the '=' of an option.
	read -ra words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=("")
	local kept=${words[-1]%"$2"}

	COMPREPLY=()
	while IFS=$'\t' read -r word _; do
		COMPREPLY+=("${word#"$kept"}")
	done < <("${1/#\~/$HOME}" complete -- "${words[@]:1}" 2>/dev/null)
}

complete -o default -F _prof prof
