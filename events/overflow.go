package events

import (
	"encoding/gob"
	"fmt"
	"os"
)

// MaxOverflowBytes limits the temporary file in which the events that handlers
// publish wait for one group of a [MemoryLog]. Past it Publish returns [ErrFull],
// until the group has worked through the file.
const MaxOverflowBytes = 1 << 30

// An overflow is a queue of events in a temporary file, which exists only while
// the queue is not empty.
//
// It is what lets a handler publish into a full log. Suppose that 3,000 events of
// one key each publish three more. Order demands that all 3,000 are handled before
// any of the 9,000, so neither waiting nor retrying would ever make room.
type overflow struct {
	count          int
	written        int // about the size of the file
	writer, reader *os.File
	encoder        *gob.Encoder
	decoder        *gob.Decoder
	// err is the first failed write. It may have left half an event, so nothing
	// more can be written until the events before it have been read.
	err error
}

func (o *overflow) push(e Event) error {
	if o.written+size(e) > MaxOverflowBytes {
		return fmt.Errorf("%w: handlers have published %d bytes more than fits in memory", ErrFull, o.written)
	}
	if o.count == 0 {
		o.close()
		o.err = o.open()
	}
	if o.err == nil {
		o.err = o.encoder.Encode(e)
	}
	if o.err != nil {
		return fmt.Errorf("%w: %w", ErrFull, o.err)
	}
	o.count++
	o.written += size(e)
	return nil
}

func (o *overflow) pop() (Event, error) {
	var e Event
	if err := o.decoder.Decode(&e); err != nil {
		return Event{}, err
	}
	o.count--
	if o.count == 0 {
		o.close()
	}
	return e, nil
}

func (o *overflow) open() (err error) {
	o.writer, err = os.CreateTemp("", "gathuni-events-")
	if err != nil {
		return err
	}
	o.reader, err = os.Open(o.writer.Name())
	// Unix lets an open file be deleted, so that a crash leaves nothing behind.
	// On Windows this fails, and close deletes it.
	_ = os.Remove(o.writer.Name())
	o.encoder = gob.NewEncoder(o.writer)
	o.decoder = gob.NewDecoder(o.reader)
	return err
}

func (o *overflow) close() {
	if o.writer != nil {
		_ = o.writer.Close()
		_ = o.reader.Close()
		_ = os.Remove(o.writer.Name())
	}
	*o = overflow{}
}
