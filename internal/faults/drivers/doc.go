// Package drivers tests sqlstore on the SQLite drivers that the library's own
// module does not import. github.com/mattn/go-sqlite3 needs cgo.
package drivers
