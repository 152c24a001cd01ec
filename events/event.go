package events

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gathuni/gathuni/internal/sqltext"
)

// Limits on an event.
const (
	// MaxNameBytes limits a topic, a group, and an event's ID and Type.
	MaxNameBytes = 200
	// MaxKeyBytes limits an event's Key.
	MaxKeyBytes = 1024
	// MaxDataBytes limits an event's Data, so that it fits Kafka's default
	// message size of 1 MB.
	MaxDataBytes = 900 << 10
)

var (
	// ErrInvalid reports a bad event, name or setting.
	ErrInvalid = errors.New("events: invalid argument")
	// ErrPermanent marks a handler's error as one that no retry can cure. The
	// event goes to the dead-letter topic. Any other error is retried.
	ErrPermanent = errors.New("events: event can never be handled")
	// ErrNoSubscriber reports that [Deliverer.Deliver] found no group to handle an event.
	ErrNoSubscriber = errors.New("events: the topic has no subscriber")
	// ErrFull reports that a log has no room for a handler's new event. See [MaxOverflowBytes].
	ErrFull = errors.New("events: log is full")
	// ErrClosed reports a [MemoryLog] whose Run has ended.
	ErrClosed = errors.New("events: log has stopped")
	// ErrNotDrained reports that a Run ended before its events were handled. The
	// message says how many are left.
	ErrNotDrained = errors.New("events: stopped with events left")
)

// An Event is one fact in a log.
type Event struct {
	// ID is unique within the topic and the same on every redelivery, so a
	// handler can use it to recognise a repeat.
	ID string
	// Topic names the stream: ASCII letters, digits, '.', '_' and '-'.
	Topic string
	// Key sets the order: events of one topic and key reach a group one at a
	// time, in the order they were published.
	Key string
	// Type says what happened, and so what Data holds. A payload that changes
	// incompatibly takes a new Type.
	Type string
	// Time is when it happened. Logs keep it to the microsecond.
	Time time.Time
	// Data is the payload, as JSON. Write 64-bit ids in it as strings.
	Data json.RawMessage
}

// New returns an event with a random ID, the current time, and data as JSON.
func New[T any](topic, key, eventType string, data T) (Event, error) {
	raw, err := json.Marshal(data)
	if err != nil {
		return Event{}, fmt.Errorf("%w: data: %w", ErrInvalid, err)
	}
	e := Event{ID: rand.Text(), Topic: topic, Key: key, Type: eventType, Time: time.Now(), Data: raw}
	return e, e.Validate()
}

// Decode reads an event's Data. Its error wraps [ErrPermanent], so a handler
// can return it as it is.
func Decode[T any](e Event) (T, error) {
	var data T
	if err := json.Unmarshal(e.Data, &data); err != nil {
		return data, fmt.Errorf("%w: %q data: %w", ErrPermanent, e.Type, err)
	}
	return data, nil
}

// Validate returns an error wrapping [ErrInvalid] unless every log can store e.
func (e Event) Validate() error {
	maxData := MaxDataBytes
	if strings.HasSuffix(e.Topic, deadSuffix) {
		maxData += deadLetterBytes
	}
	switch {
	case !validTopic(e.Topic):
		return fmt.Errorf("%w: topic %.40q must be 1 to %d letters, digits, '.', '_' or '-'", ErrInvalid, e.Topic, MaxNameBytes)
	case e.ID == "" || !sqltext.Valid(e.ID, MaxNameBytes):
		return fmt.Errorf("%w: the ID must be 1 to %d bytes of text", ErrInvalid, MaxNameBytes)
	case !sqltext.Valid(e.Type, MaxNameBytes):
		return fmt.Errorf("%w: the type must be at most %d bytes of text", ErrInvalid, MaxNameBytes)
	case !sqltext.Valid(e.Key, MaxKeyBytes):
		return fmt.Errorf("%w: the key must be at most %d bytes of text", ErrInvalid, MaxKeyBytes)
	case e.Time.Year() < 1970 || e.Time.Year() > 9998:
		return fmt.Errorf("%w: the time must be set, and in the years 1970 to 9998", ErrInvalid)
	case len(e.Data) > maxData:
		return fmt.Errorf("%w: %d bytes of data, and the limit is %d", ErrInvalid, len(e.Data), maxData)
	case !json.Valid(e.Data) || !utf8.Valid(e.Data):
		return fmt.Errorf("%w: the data is not JSON", ErrInvalid)
	}
	return nil
}

// validTopic leaves room for the dead-letter topic of the longest name.
func validTopic(s string) bool { return validName(strings.TrimSuffix(s, deadSuffix)) }

// validName follows Kafka's rule for topic names.
func validName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return s != "" && s != "." && s != ".." && len(s) <= MaxNameBytes && strings.Trim(s, allowed) == ""
}
