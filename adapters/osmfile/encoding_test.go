package osmfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gathuni/gathuni/adapters/osmfile"
)

// declaring returns block.osm with another declared encoding, and these bytes as its first road's name.
func declaring(t *testing.T, encoding, name string) string {
	return strings.NewReplacer("UTF-8", encoding, "বনানী Road", name).Replace(sample(t, "block.osm"))
}

func TestDeclaredEncodings(t *testing.T) {
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, c := range map[string]struct{ file, want string }{
		"us-ascii":               {declaring(t, "us-ascii", "T&#246;&#246;l&#246;"), "Töölö"},
		"ASCII":                  {declaring(t, "ASCII", "Road 11"), "Road 11"},
		"utf8":                   {declaring(t, "utf8", "Töölö"), "Töölö"},
		"ISO-8859-1":             {declaring(t, "ISO-8859-1", "T\xf6\xf6l\xf6"), "Töölö"},
		"windows-1251":           {declaring(t, "windows-1251", "\xc0\xf0\xe1\xe0\xf2"), "Арбат"},
		"Shift_JIS":              {declaring(t, "Shift_JIS", "\x8b\xe2\x8d\xc0"), "銀座"},
		"UTF-16BE":               {utf16(declaring(t, "UTF-16BE", "Töölö")), "Töölö"},
		"UTF-16 saved as UTF-8":  {declaring(t, "utf-16", "Töölö"), "Töölö"},
		"a byte-order mark wins": {"\ufeff" + declaring(t, "ISO-8859-1", "Töölö"), "Töölö"},
	} {
		t.Run(name, func(t *testing.T) {
			ways, err := read(t, c.file)
			require.NoError(t, err)
			require.Equal(t, c.want, ways[0].Name)
		})
	}
	_, err := read(t, declaring(t, "klingon", "Road 11"))
	require.ErrorIs(t, err, osmfile.ErrInvalid)
	require.ErrorContains(t, err, "klingon")
}

func TestJSONMustBeUnicode(t *testing.T) {
	_, err := read(t, strings.Replace(sample(t, "block.json"), "বনানী", "T\xf6\xf6l\xf6", 1))
	require.ErrorIs(t, err, osmfile.ErrInvalid)
	require.ErrorContains(t, err, "invalid UTF-8")
}
