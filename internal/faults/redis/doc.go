// Package redis tests every part of package redisstore on servers that go back in
// time, run out of memory, move slots, lose their primary or restrict their user.
package redis
