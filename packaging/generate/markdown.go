package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/russross/blackfriday/v2"
)

// manPage turns a page of docs/ into roff.
func manPage(t topic, markdown, date string, topics []topic) string {
	title, body, _ := strings.Cut(strings.TrimPrefix(markdown, "# "), "\n")
	markdown = fmt.Sprintf("# %s %d %s roomgate\n\n## NAME\n\n%s - %s\n\n## DESCRIPTION\n%s\n\n## SEE ALSO\n\n`roomgate`(1)",
		strings.ToUpper(t.name), t.section, date, t.name, cmp.Or(t.summary, title+" in roomgate's configuration"), body)
	for _, other := range topics {
		if other != t {
			markdown += fmt.Sprintf(", `%s`(%d)", other.name, other.section)
		}
	}
	roff := md2man.NewRoffRenderer()
	page := blackfriday.Run([]byte(markdown), blackfriday.WithRenderer(renderer{roff, path.Dir(t.file), topics}),
		blackfriday.WithExtensions(roff.GetExtensions()|blackfriday.NoEmptyLineBeforeBlock))
	// A key or a path must not be hyphenated or spread out.
	return strings.Replace(string(page), ".SH NAME", ".nr HY 0\n.nh\n.ad l\n.SH NAME", 1)
}

// renderer is md2man's, but for links, tables and code.
type renderer struct {
	blackfriday.Renderer
	folder string
	topics []topic
}

// plainGlyphs keeps groff from making typography of an example that is to be pasted.
var plainGlyphs = strings.NewReplacer("-", `\-`, "'", `\(aq`, "`", `\(ga`, "^", `\(ha`, "~", `\(ti`)

func (r renderer) RenderNode(w io.Writer, node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
	switch node.Type {
	case blackfriday.Link:
		switch target := r.target(string(node.Destination)); {
		case target != "" && bytes.Equal(node.FirstChild.Literal, node.Destination):
			fmt.Fprint(w, target)
			return blackfriday.SkipChildren
		case target != "" && !entering:
			fmt.Fprintf(w, " (%s)", target)
		}
	case blackfriday.Code, blackfriday.CodeBlock:
		var roff strings.Builder
		if node.Parent.Type == blackfriday.TableCell {
			node.Literal = bytes.ReplaceAll(node.Literal, []byte(`\|`), []byte("|"))
		}
		r.Renderer.RenderNode(&roff, node, entering)
		fmt.Fprint(w, plainGlyphs.Replace(roff.String()))
	case blackfriday.Table:
	case blackfriday.TableHead:
		return blackfriday.SkipChildren
	case blackfriday.TableCell:
		if entering {
			beginCell(w, node)
		}
	default:
		return r.Renderer.RenderNode(w, node, entering)
	}
	return blackfriday.GoToNext
}

// beginCell gives each row a paragraph, and each cell a line under its column's
// title, as sentences in columns do not fit a terminal.
func beginCell(w io.Writer, cell *blackfriday.Node) {
	header := cell.Parent.Parent.Prev.FirstChild.FirstChild
	for before := cell.Prev; before != nil; before = before.Prev {
		header = header.Next
	}
	switch title := plainText(header); {
	case cell.Prev == nil:
		fmt.Fprint(w, "\n.TP\n\\&")
	case plainText(cell) == "":
	case title == "" || title == "Meaning":
		fmt.Fprint(w, "\n.br\n")
	default:
		fmt.Fprintf(w, "\n.br\n%s: ", title)
	}
}

func plainText(node *blackfriday.Node) string {
	text := slices.Clone(node.Literal)
	for child := node.FirstChild; child != nil; child = child.Next {
		text = append(text, plainText(child)...)
	}
	return string(text)
}

// target names a link's man page where there is one, and else the installed page.
func (r renderer) target(link string) string {
	if strings.Contains(link, "://") {
		return strings.ReplaceAll(link, "/", `/\:`) // A long address may be broken after any slash.
	}
	file, _, _ := strings.Cut(link, "#")
	if !strings.HasSuffix(file, ".md") {
		return ""
	}
	file = path.Join(r.folder, file)
	if i := slices.IndexFunc(r.topics, func(t topic) bool { return t.file == file }); i >= 0 {
		return fmt.Sprintf(`\fB%s\fR(%d)`, r.topics[i].name, r.topics[i].section)
	}
	return "/usr/share/doc/roomgate/" + strings.TrimPrefix(file, "../")
}
