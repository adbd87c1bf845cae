package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Progress returns a function that draws a bar on a terminal, and wipes it
// when all is done. Anywhere else it draws nothing.
func Progress(w io.Writer, label string) func(done, total int) {
	const width = 30
	if !isTerminal(w) {
		return func(int, int) {}
	}
	return func(done, total int) {
		if done >= total {
			fmt.Fprint(w, "\r\x1b[K")
			return
		}
		filled := done * width / total
		fmt.Fprintf(w, "\r%s [%s%s] %d%%", label, strings.Repeat("#", filled), strings.Repeat(" ", width-filled), done*100/total)
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
