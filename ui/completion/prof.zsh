#compdef prof
# Completion of prof for zsh. Where prof offers nothing, zsh offers files.

local -a offers=(${(f)"$(${~words[1]} complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})

offers=("${(@)${(@)offers//:/\\:}/$'\t'/:}")
_describe prof offers || _default
