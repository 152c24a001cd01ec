package main

import (
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	nonJoiner, joiner = '\u200c', '\u200d'
	// viramaClass is Unicode's combining class of the hasanta, and of its like in other scripts.
	viramaClass = 9
)

var nameShape = regexp.MustCompile(`^[\pL\p{Nd}_.-][\pL\pM\p{Nd}_.\x{200c}\x{200d}-]{0,39}$`)

// checkName refuses a name that could pass for another. It allows a joiner only where
// that changes how letters are drawn, and accounts ignores joiners when it compares
// names, so র‍্যাম and র্যাম cannot both exist.
func checkName(name string) error {
	var problem string
	switch {
	case !nameShape.MatchString(name) || strings.Trim(name, ".") == "":
		problem = "a name has 1 to 40 letters or digits, and may have dots, hyphens and underscores but no spaces"
	case hasInvisible([]rune(name)):
		problem = "this name has an invisible character; try typing it instead of pasting it"
	case mixesAlphabets(name):
		problem = "a name cannot mix Latin, Greek and Cyrillic letters, since many of them look alike"
	default:
		return nil
	}
	return web.Errorf(http.StatusBadRequest, "%s", problem).In("name")
}

func hasInvisible(name []rune) bool {
	for i, r := range name {
		if unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			return true
		}
		if r != joiner && r != nonJoiner {
			continue
		}
		before, after := name[i-1], rune(0) // no name starts with a joiner
		if i+1 < len(name) {
			after = name[i+1]
		}
		inConjunct := isVirama(before) || unicode.IsLetter(before) && isVirama(after)
		inArabicWord := r == nonJoiner && unicode.Is(unicode.Arabic, before) && unicode.Is(unicode.Arabic, after)
		if !inConjunct && !inArabicWord {
			return true
		}
	}
	return false
}

func isVirama(r rune) bool { return norm.NFD.PropertiesString(string(r)).CCC() == viramaClass }

func mixesAlphabets(name string) bool {
	name, used := norm.NFKC.String(name), 0
	for _, alphabet := range []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic} {
		if strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(alphabet, r) }) {
			used++
		}
	}
	return used > 1
}
