package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

type store interface {
	get(known Item) (Item, bool, error)
	commit(Entry, Item) error
}

// memory holds the resources of this process. As it does not outlive the process, it believes a
// state that it has never seen, if that has the secret that a create gives.
type memory struct{ items sync.Map }

var inMemory memory

func (m *memory) get(known Item) (Item, bool, error) {
	if item, ok := m.items.Load(known.ID); ok {
		return item.(Item), true, nil
	}
	return known, known.Secret != "", nil
}

func (m *memory) commit(e Entry, item Item) error {
	if e.Op == Destroy {
		m.items.Delete(item.ID)
	} else {
		m.items.Store(item.ID, item)
	}
	return nil
}

// Service is the provider's side of a ledger.
type Service struct {
	Token   string
	latency time.Duration
	store   store
}

// Connect takes the provider block's values.
func Connect(dir, token string, latencyMS int64) (*Service, error) {
	if token == "invalid" {
		return nil, fmt.Errorf("the token %q is not accepted", token)
	}
	fromEnv, _ := strconv.ParseInt(os.Getenv("LEDGER_LATENCY_MS"), 10, 64)
	s := &Service{token, time.Duration(cmp.Or(latencyMS, fromEnv)) * time.Millisecond, &inMemory}
	if dir = cmp.Or(dir, os.Getenv("LEDGER_DIR")); dir != "" {
		s.store = folder(dir)
	}
	return s, nil
}

// Create makes a resource, with a random ID unless it has one. The result has an ID if, and only if, it was made.
func (s *Service) Create(ctx context.Context, item Item) (Item, error) {
	if item.ID == "" {
		item.ID = "id-" + strings.ToLower(rand.Text()[:16])
	} else if _, taken, err := s.store.get(Item{ID: item.ID}); taken || err != nil {
		return Item{}, cmp.Or(err, fmt.Errorf("%s already exists", item.ID))
	}
	return s.Overwrite(ctx, item)
}

// Overwrite is Create for a resource with an ID, whether or not that is taken.
func (s *Service) Overwrite(ctx context.Context, item Item) (Item, error) {
	item.Secret = "secret-" + rand.Text()
	done, err := s.change(ctx, Create, item)
	if !done {
		return Item{}, err
	}
	return item, err
}

// Read returns the resource with the known one's ID.
func (s *Service) Read(ctx context.Context, known Item) (item Item, found bool, err error) {
	if item, found, err = s.find(known); !found {
		if s.injected(Read, Any, CrashOnMiss) {
			panic("injected crash on a miss")
		}
		return Item{}, false, err
	}
	fault := s.strike(Read, item)
	switch fault.Fault {
	case HideFromRead:
		return Item{}, false, fault.folder.write("fault", faultName(Read, item.Name), injection{Fault: Hide})
	case Skew:
		item.Value += "!"
	case SkewZone:
		item.Zone += "!"
	}
	return item, fault.Fault != Miss, cmp.Or(fault.before(ctx), fault.after(ctx))
}

// Update changes a resource. An empty PasswordWO leaves the old one.
func (s *Service) Update(ctx context.Context, item Item) error {
	old, found, err := s.find(item)
	if !found {
		return cmp.Or(err, fmt.Errorf("%s does not exist", item.ID))
	}
	item.Secret, item.PasswordWO = old.Secret, cmp.Or(item.PasswordWO, old.PasswordWO)
	_, err = s.change(ctx, Update, item)
	return err
}

// Destroy deletes a resource. One that is gone already is no error and gets no entry.
func (s *Service) Destroy(ctx context.Context, known Item) error {
	item, found, err := s.find(known)
	if found {
		_, err = s.change(ctx, Destroy, item)
	}
	return err
}

// change takes effect at the start of the latency, as with a service that is slow to finish.
func (s *Service) change(ctx context.Context, op Op, item Item) (done bool, err error) {
	fault := s.strike(op, item)
	if err := fault.before(ctx); err != nil {
		return false, err
	}
	if fault.Fault == Lag {
		item.VisibleAt = time.Now().Add(LagTime).UnixNano()
	}
	if err := s.store.commit(Entry{op, item.ID, item.Name, s.Token, os.Getpid(), os.Getppid()}, item); err != nil {
		return false, err
	}
	return true, cmp.Or(sleep(ctx, s.latency), fault.after(ctx))
}
