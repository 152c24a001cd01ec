package events

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

const (
	// TypeDeadLetter is the Type of an event whose Data is a [DeadLetter].
	TypeDeadLetter = "dead_letter"

	deadSuffix = ".dead"
	// deadLetterBytes is room for what a dead letter adds to the original data.
	deadLetterBytes = 32 << 10
)

// DeadTopic returns the topic that takes the dead letters of topic.
func DeadTopic(topic string) string { return topic + deadSuffix }

// A DeadLetter is an event that one group could never handle. The event that
// carries it has the original's Key and Time.
type DeadLetter struct {
	// Version is that of this format: 1.
	Version int    `json:"version"`
	Group   string `json:"group"`
	// Error is the handler's error, cut to 1,000 characters.
	Error string `json:"error"`
	// Stack is the start of the handler's stack trace, if it panicked.
	Stack string `json:"stack,omitempty"`
	// ID, Type and Data are the original's.
	ID   string          `json:"id"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

func newDeadLetter(group string, e Event, cause error) Event {
	letter := DeadLetter{
		Version: 1,
		Group:   group,
		Error:   fmt.Sprintf("%.1000v", cause),
		Stack:   fmt.Sprintf("%.8000s", stackOf(cause)),
		ID:      e.ID,
		Type:    e.Type,
		Data:    e.Data,
	}
	dead := Event{
		ID:    fmt.Sprintf("%.16x", sha256.Sum256([]byte(group+":"+e.ID))),
		Topic: DeadTopic(e.Topic),
		Key:   e.Key,
		Type:  TypeDeadLetter,
		Time:  e.Time,
		Data:  letter.marshal(),
	}
	if dead.Validate() != nil {
		// Data at the very limit of size or nesting cannot be wrapped again.
		letter.Data, _ = json.Marshal(fmt.Sprintf("%.100000s", e.Data))
		dead.Data = letter.marshal()
	}
	return dead
}

// marshal does not escape HTML, which could make the data six times as long.
func (l DeadLetter) marshal() json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(l) // Data is valid JSON, and nothing else can fail
	return b.Bytes()
}
