package base62_test

import (
	"fmt"

	"github.com/gathuni/gathuni/base62"
)

func Example() {
	fmt.Println(base62.Encode(1_000_000))
	fmt.Println(base62.UpperFirst.Encode(1_000_000))
	fmt.Println(base62.EncodeFixed(1_000_000, 7))
	fmt.Println(base62.Decode("1005ban"))
	fmt.Println(base62.Decode("sale?x"))
	// Output:
	// 4c92
	// 4C92
	// 0004c92 <nil>
	// 56801470151 <nil>
	// 0 base62: invalid character "?" at offset 4
}

func ExampleEncodeBytes() {
	code := base62.EncodeBytes([]byte{0, 0, 7})
	fmt.Println(code)
	fmt.Println(base62.DecodeBytes(code))
	// Output:
	// 007
	// [0 0 7] <nil>
}

func ExampleEncode128() {
	// The UUID f81d4fae-7dec-11d0-a765-00a0c91e6bf6. A uuid.UUID needs no conversion.
	id := [16]byte{0xf8, 0x1d, 0x4f, 0xae, 0x7d, 0xec, 0x11, 0xd0, 0xa7, 0x65, 0x00, 0xa0, 0xc9, 0x1e, 0x6b, 0xf6}
	code := base62.Encode128(id)
	back, err := base62.Decode128(code)
	fmt.Println(code, back == id, err)
	// Output: 7ybuwGzr1MksQgYJ9TvvIW true <nil>
}
