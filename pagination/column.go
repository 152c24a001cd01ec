package pagination

import (
	"database/sql/driver"
	"encoding"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"
)

// maxExprBytes is the length of the longest [Column].Expr.
const maxExprBytes = 4096

// Nulls says where a column's NULLs sort, whatever its direction.
type Nulls uint8

// The places for NULLs.
const (
	// NotNull is for a column that holds none. SQL comparisons never match NULL,
	// so a row that has one all the same would be skipped.
	NotNull Nulls = iota
	NullsFirst
	NullsLast
)

// A Column is one term of a sort order over keys of type K.
type Column[K any] struct {
	// Name is an identifier such as id or posts.created_at. A reserved word
	// needs its database's quotes, as in "user".
	Name string
	// Expr is an expression such as lower(name), to sort by in place of a Name. It
	// is SQL of up to 4,096 bytes with no placeholders or comments, and must never
	// come from a client. Select it too, and put the database's result in the key:
	// Go's strings.ToLower, for one, does not agree with every database's lower.
	Expr string
	Desc bool
	// Nulls must be set if Value returns NULL for the zero K, since databases
	// disagree on where NULLs sort. The types of pgx's pgtype package are the
	// exception, because they stand for NOT NULL columns too. Unless Nulls says
	// otherwise, their NULLs sort where Postgres puts them.
	Nulls Nulls
	// Value returns the column's part of a key, as a query argument. NULL is a
	// nil pointer, a [driver.Valuer] that gives nil, or the zero [net/netip.Addr].
	// A type that database/sql does not know is sent as its MarshalText. On SQLite
	// a time must be a [TimeText]: with a time.Time, the first page fails and says so.
	Value func(K) any
}

const (
	word       = `[\pL_][\pL\pM\pN_]{0,127}`
	identifier = `(` + word + `|"` + word + `"|` + "`" + word + "`)"
)

var (
	columnName = regexp.MustCompile(`^` + identifier + `(\.` + identifier + `){0,2}$`)
	quotedText = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	// notInExpr finds what would change the query around an expression: an open
	// quote, the end of a statement, a comment or a placeholder.
	notInExpr = regexp.MustCompile(`['";?$]|--|/\*`)
)

func (c Column[K]) validate() error {
	switch {
	case c.Expr == "" && !columnName.MatchString(c.Name):
		return fmt.Errorf("%w: %.80q is not a column name; an expression goes in Expr", ErrInvalid, c.Name)
	case c.Expr != "" && c.Name != "":
		return fmt.Errorf("%w: column %.80q has both a Name and an Expr", ErrInvalid, c.Name)
	case c.Expr != "" && !isExpression(c.Expr):
		return fmt.Errorf("%w: %.80q is not one expression of up to %d bytes, without placeholders or comments",
			ErrInvalid, c.Expr, maxExprBytes)
	case c.Value == nil:
		return fmt.Errorf("%w: column %s has no Value function", ErrInvalid, c.sql())
	case c.Nulls > NullsLast:
		return fmt.Errorf("%w: column %s has an unknown Nulls setting", ErrInvalid, c.sql())
	}
	return nil
}

// isExpression catches a programmer's mistakes. It does not make a client's text safe.
func isExpression(expr string) bool {
	if len(expr) > maxExprBytes || strings.TrimSpace(expr) == "" {
		return false
	}
	unquoted := quotedText.ReplaceAllString(expr, " ")
	depth := 0
	for _, r := range unquoted {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth < 0 || depth == 0 && r == ',' {
			return false
		}
	}
	return depth == 0 && !notInExpr.MatchString(unquoted)
}

// sql returns the column as it is written in a query.
func (c Column[K]) sql() string {
	if c.Expr != "" {
		return "(" + c.Expr + ")"
	}
	return c.Name
}

// placeOfNulls returns where the column's NULLs sort. It finds a nullable column
// that was not declared so, before any row is skipped.
func (c Column[K]) placeOfNulls() (Nulls, error) {
	var zero K
	switch {
	case c.Nulls != NotNull || !c.probe(zero, isNull):
		return c.Nulls, nil
	case !c.probe(zero, isPgtype):
		return NotNull, c.undeclaredNull()
	case c.Desc: // Postgres sorts NULL above every value
		return NullsFirst, nil
	default:
		return NullsLast, nil
	}
}

// probe reports whether the column's value in a made-up key passes test. Value may
// panic on such a key, as by following a nil pointer, which counts as false.
func (c Column[K]) probe(key K, test func(any) bool) (passed bool) {
	defer func() { _ = recover() }()
	return test(c.Value(key))
}

// argument returns the column's value in key as a query argument, or nil for NULL.
func (c Column[K]) argument(key K) (any, error) {
	value := c.Value(key)
	converted, err := driver.DefaultParameterConverter.ConvertValue(value)
	if err == nil && converted != nil {
		return value, nil
	}
	address, isAddress := value.(interface{ IsValid() bool }) // as in net/netip
	if err == nil || isAddress && !address.IsValid() {
		if c.Nulls == NotNull {
			return nil, c.undeclaredNull()
		}
		return nil, nil
	}
	marshaler, ok := value.(encoding.TextMarshaler)
	if !ok {
		return value, nil // the driver may know more types than database/sql does
	}
	text, err := marshaler.MarshalText()
	if err != nil {
		return nil, fmt.Errorf("%w: column %s: %w", ErrInvalid, c.sql(), err)
	}
	return string(text), nil
}

func (c Column[K]) undeclaredNull() error {
	return fmt.Errorf("%w: column %s can be NULL, so it needs NullsFirst or NullsLast", ErrInvalid, c.sql())
}

func isNull(v any) bool {
	v, err := driver.DefaultParameterConverter.ConvertValue(v)
	return err == nil && v == nil
}

// isPgtype goes by the package's name, because this package imports no driver.
func isPgtype(v any) bool {
	return v != nil && path.Base(reflect.TypeOf(v).PkgPath()) == "pgtype"
}
