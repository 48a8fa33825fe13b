package loop_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"

	"github.com/graft-k8s/graft/internal/controller/loop"
)

// passTimes runs a loop with a pause of a second for a minute, and returns when its passes were.
func passTimes(t *testing.T, failures int, ask func(*loop.Loop)) (times []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		l := loop.New(func(context.Context) error {
			if times = append(times, time.Since(start)); len(times) <= failures {
				return errors.New("failed")
			}
			return nil
		}, time.Second, logr.Discard())
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go ask(l)
		l.Run(ctx)
	})
	return times
}

func TestRequestsShareAPass(t *testing.T) {
	times := passTimes(t, 0, func(l *loop.Loop) {
		l.RequestIn(20 * time.Second)
		l.RequestIn(30 * time.Second)
		time.Sleep(time.Second / 2)
		for range 100 {
			l.Request()
		}
	})
	if got, want := fmt.Sprint(times), "[1s 2s 21s]"; got != want {
		t.Errorf("the passes were at %s, want %s", got, want)
	}
}

func TestAFailedPassIsRepeatedWithBackoff(t *testing.T) {
	if got, want := fmt.Sprint(passTimes(t, 5, func(*loop.Loop) {})), "[1s 3s 7s 15s 25s 35s]"; got != want {
		t.Errorf("the passes were at %s, want %s", got, want)
	}
}
