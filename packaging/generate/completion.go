package main

import (
	"fmt"
	"strings"
)

// The script needs nothing of the bash-completion package but to be loaded.
const completionScript = `# bash completion for PROGRAM, generated from its --help.

_FUNCTION() {
	local word command= words= paths= values= operands=
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ " COMMANDS " == *" $word "* ]] && command=$word && break
	done
	case $command in
CASES	esac

	COMPREPLY=()
	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD-2]}
	elif [[ $current == = ]]; then
		current=
	fi
	if [[ " $values " == *" $previous "* ]]; then
		return 0
	elif [[ " $paths " == *" $previous "* || $operands && $current != -* ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$current")
	else
		mapfile -t COMPREPLY < <(compgen -W "$words --help" -- "$current")
	fi
}
complete -F _FUNCTION PROGRAM
`

func completion(top help) string {
	var commands []string
	var cases strings.Builder
	for _, h := range top.commands {
		name := strings.TrimPrefix(h.words, top.words+" ")
		commands = append(commands, name)
		cases.WriteString(completionCase(name, h, nil))
	}
	cases.WriteString(completionCase("*", top, commands))
	return strings.NewReplacer(
		"PROGRAM", top.words, "FUNCTION", strings.ReplaceAll(top.words, "-", "_"),
		"COMMANDS", strings.Join(commands, " "), "CASES", cases.String(),
	).Replace(completionScript)
}

// completionCase sorts a command's flags by what follows them.
func completionCase(pattern string, h help, words []string) string {
	var paths, values []string
	for _, flag := range h.entries("Flags") {
		words = append(words, flag.name)
		switch flag.value {
		case "":
		case "FILE", "DIR", "FOLDER", "PATH":
			paths = append(paths, flag.name)
		default:
			values = append(values, flag.name)
		}
	}
	operands := ""
	if _, after, _ := strings.Cut(h.lines("Usage")[0], "[flags]"); strings.Contains(after, "FILE") {
		operands = "files"
	}
	return fmt.Sprintf("\t%s) words=%q paths=%q values=%q operands=%s ;;\n",
		pattern, strings.Join(words, " "), strings.Join(paths, " "), strings.Join(values, " "), operands)
}
