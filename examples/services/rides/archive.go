package main

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
)

// archiveFolder holds the archive in object storage.
const archiveFolder = "pings"

// An archive keeps each batch of pings in object storage, and holds up nobody while
// that is down.
//
// On Kafka it is a consumer group, which just falls behind. A log in memory makes its
// publishers wait for its slowest group, so there the archive has a log to itself, and
// misses the batches that find it full.
type archive struct {
	blobs  blob.Store
	shared events.Log
	own    *events.MemoryLog // nil on Kafka
	missed atomic.Int64
}

func openArchive(blobs blob.Store, shared events.Log) (a *archive, err error) {
	a = &archive{blobs: blobs, shared: shared}
	if _, inMemory := shared.(*events.MemoryLog); !inMemory {
		return a, shared.Subscribe(pingTopic, "archive", a.store)
	}
	if a.own, err = events.NewMemoryLog(&events.MemoryLogOptions{Logger: slog.Default()}); err != nil {
		return nil, err
	}
	return a, a.own.Subscribe(pingTopic, "archive", a.store)
}

// Publish sends batches to the shared log and to the archive's own.
func (a *archive) Publish(ctx context.Context, batches ...events.Event) error {
	if err := a.shared.Publish(ctx, batches...); err != nil || a.own == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pingInterval/2)
	defer cancel()
	for _, e := range batches {
		if e.Type == pingBatchType && a.own.Publish(ctx, e) != nil {
			a.missed.Add(1)
		}
	}
	return nil
}

// runAround runs the publisher of the pings, and goes on until its last are stored.
func (a *archive) runAround(ctx context.Context, publisher func(context.Context) error) error {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	var storing errgroup.Group
	if a.own != nil {
		storing.Go(func() error { return a.own.Run(life) })
	}
	err := publisher(ctx)
	stop()
	_ = storing.Wait() // it has logged what it could not store
	return err
}

// store names a batch by its event's time and id, so a redelivery writes the same
// object again.
func (a *archive) store(ctx context.Context, e events.Event) error {
	if e.Type != pingBatchType {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	key := archiveFolder + e.Time.UTC().Format("/2006-01-02/15/0405") + "-" + strings.ToLower(e.ID) + ".json"
	_, err := a.blobs.Put(ctx, key, bytes.NewReader(e.Data), blob.Headers{ContentType: "application/json"})
	if errors.Is(err, blob.ErrInvalid) {
		return errors.Join(err, events.ErrPermanent)
	}
	return err
}

// expire removes the batches that were stored before a time.
func (a *archive) expire(ctx context.Context, before time.Time) error {
	for object, err := range a.blobs.List(ctx, archiveFolder) {
		if err == nil && object.Modified.Before(before) {
			err = a.blobs.Delete(ctx, object.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
