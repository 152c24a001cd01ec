package redisstore

// growStack gives a new goroutine the stack that go-redis needs. A goroutine starts
// with 2 KB or so, and each time that runs out Go copies it to one twice the size.
// Growing once, while there is nothing to copy, is cheaper than doubling several times
// deep in a command. The argument keeps the compiler from removing the array.
//
//go:noinline
func growStack(i int) byte {
	var frame [8 << 10]byte
	return frame[i]
}
