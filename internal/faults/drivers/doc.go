// Package drivers tests sqlstore on the SQLite drivers that the library's own
// module does not import. github.com/mattn/go-sqlite3 needs cgo. It also counts what
// each call reads, which takes a newer modernc.org/sqlite than that module names.
package drivers
