// Package base62 writes numbers and bytes as short codes of letters and digits,
// which need no escaping in a URL. Seven characters name 3.5 trillion things.
//
// Start with [Encode] and [Decode], which use the alphabet 0-9a-zA-Z.
// [AppendFixed] pads to a width, [Encode128] writes a UUID as 22 characters, and
// [EncodeBytes] takes data of any length. For codes from systems that use
// 0-9A-Za-z there is [UpperFirst], and [NewEncoding] takes any other 62 characters.
//
// # Guarantees
//
// Decoding returns exactly what was encoded, leading zero bytes included. A
// character outside the alphabet or a number too large for its type is an error,
// never a wrong answer. Everything is safe for concurrent use.
//
// # Costs
//
// [Append], [AppendFixed] and [Decode] allocate nothing when there is room in
// the destination. Bytes are converted as one big number, in time that grows as
// about the 1.6th power of their length: use base64 for large data.
//
// # Limits
//
// A uint64 takes at most [MaxLen] characters. Padding goes up to [MaxWidth], and
// the decoders read up to [MaxTextBytes] characters. [Decode] accepts leading
// zeros, so "7" and "007" are one number. An encoding hides nothing: for codes
// that cannot be guessed, or that people must type, see package kgs.
//
// # Reading order
//
// Start with digits.go, which is the whole algorithm, then encoding.go for the
// alphabets, number.go for padding, uint128.go for UUIDs and bytes.go for data of any
// length. The tuned forms of digits.go are append_grouped.go and decode_grouped.go.
package base62
