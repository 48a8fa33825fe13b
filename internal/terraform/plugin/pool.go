package plugin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/semaphore"

	"github.com/graft-k8s/graft/internal/fairqueue"
	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// ErrClosed is wrapped by the requests and calls that fail because the pool has been closed.
var ErrClosed = errors.New("the provider pool is closed")

// PoolOptions tunes a Pool. The zero value of each is a good default.
type PoolOptions struct {
	// MaxProcesses bounds the processes, draining ones included. While calls hang there may be up to twice as many.
	// The default is 8.
	MaxProcesses int
	// IdleTimeout ends a process that nobody has used. The default is a minute.
	IdleTimeout time.Duration
	// MaxIdleMemory ends an unused process early, on Linux, if with those that were used after it it holds more than
	// this many bytes. The default is 256 MiB.
	MaxIdleMemory int64
	// MinRetryAge is how old a process must be for a call that fails in it to be repeated in a new one.
	// The default is 2 seconds.
	MinRetryAge time.Duration
	// MaxAge and MaxCalls have a process replaced, as providers leak. The defaults are an hour and 20,000.
	MaxAge   time.Duration
	MaxCalls int
	// MaxGrowth does the same, on Linux, for a process whose memory has doubled and has grown by this many
	// bytes. The default is 64 MiB.
	MaxGrowth int64
	// StartTimeout bounds a process's handshake, and then its configuration. The default is a minute.
	StartTimeout time.Duration
	// CallsPerSecond limits the reads, imports and applies of all processes together. Zero is no limit.
	CallsPerSecond float64
	Sandbox        Sandbox
	Log            logr.Logger
	// ProviderLog is how much of the provider's own log goes to Log.
	ProviderLog LogLevel
	// OnCall is told of each finished call, by its name in protocol 6.
	OnCall func(rpc, typeName string, d time.Duration, failed bool)
}

// Config is a resolved provider configuration. Those that differ only in Name or Valid share a process.
type Config struct {
	// Name tells a changed configuration from another one: the process of its old value is drained.
	Name string
	// Value is the provider's block. Null stands for an empty one.
	Value cty.Value
	// Valid says that this binary is known to have accepted Value, and need not be asked again.
	Valid bool
	// Env holds NAME=value pairs, on top of the few that every provider gets.
	Env []string
	// ReadPaths are added to the sandbox's.
	ReadPaths []string
	// Mask, if set, hides the secrets of Value in the provider's log.
	Mask Mask
	// Ephemeral, if set, gives each process a block of its own in place of Value.
	Ephemeral *EphemeralConfig
}

// Pool runs one process for each configuration in use, up to a bound. It is safe for concurrent use.
type Pool struct {
	binary  string
	schema  *tfschema.Provider
	options PoolOptions
	rate    *rateLimiter
	logs    *logBuffer
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	// connect starts and configures a process. It is Pool.start, except in tests that run on a simulated clock.
	connect      func(context.Context, processSpec) (*connection, error)
	capabilities atomic.Pointer[serverCapabilities]
	// startSlots has a unit for each process that may be starting.
	startSlots *semaphore.Weighted
	// plansDestroy is known once a process has started.
	plansDestroy atomic.Bool

	mu        sync.Mutex
	processes []*pooledProcess
	queue     *fairqueue.Queue[flowKey, *reservation]
	history   history
	// clock orders the reservations and their grants.
	clock uint64
	// recheckPlanned is set while a timer is due to look at the queue again.
	recheckPlanned bool
	// stopping is set by Stop, after which no call is repeated.
	stopping        bool
	starts, crashes uint64
	onStatusChange  func()
}

type configKey [sha256.Size]byte

// processSpec is all that a process is made from. One that is left unconfigured has a nil block.
type processSpec struct {
	Config
	key   configKey
	block *tfplugin.DynamicValue
}

func (s processSpec) configured() bool { return s.block != nil }

// NewPool checks the binary and the sandbox's settings. It starts no process.
func NewPool(binary string, schema *tfschema.Provider, o PoolOptions) (*Pool, error) {
	path, _, err := findBinary(binary)
	if err != nil {
		return nil, err
	}
	shortest := min(o.IdleTimeout, o.MinRetryAge, o.MaxAge, o.StartTimeout)
	if o.MaxProcesses < 0 || o.MaxCalls < 0 || o.MaxGrowth < 0 || o.CallsPerSecond < 0 || shortest < 0 {
		return nil, errors.New("the limits on provider processes and calls must not be negative")
	}
	if o.Sandbox, err = o.Sandbox.resolve(o.Log); err != nil {
		return nil, err
	}
	o.MaxProcesses = cmp.Or(o.MaxProcesses, 8)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, time.Minute)
	o.MaxIdleMemory = cmp.Or(o.MaxIdleMemory, 256<<20)
	o.MinRetryAge = cmp.Or(o.MinRetryAge, 2*time.Second)
	o.MaxAge = cmp.Or(o.MaxAge, time.Hour)
	o.MaxCalls = cmp.Or(o.MaxCalls, 20_000)
	o.MaxGrowth = cmp.Or(o.MaxGrowth, 64<<20)
	o.StartTimeout = cmp.Or(o.StartTimeout, defaultStartTimeout)
	p := &Pool{binary: path, schema: schema, options: o, onStatusChange: func() {}}
	p.connect, p.queue = p.start, fairqueue.New[flowKey, *reservation]()
	p.rate, p.history = newRateLimiter(o.CallsPerSecond), newHistory()
	p.startSlots = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	if o.ProviderLog != LogOff {
		p.logs = &logBuffer{level: o.ProviderLog, out: o.Log.WithName("provider")}
		p.running.Go(func() { p.logs.run(p.ctx.Done()) })
	}
	return p, nil
}

// Stats describe a pool at one moment.
type Stats struct {
	// Processes includes the starting and draining ones. Stalled are those that one lease has held for long,
	// and Isolated those for objects that may have crashed another.
	Processes, Stalled, Isolated int
	// Waiting is the number of leases that have no process yet.
	Waiting int
	// Starts and Crashes count from the pool's beginning.
	Starts, Crashes uint64
}

// Stats returns the pool's present state.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := Stats{Processes: len(p.processes), Waiting: p.queue.Len(onlyPriority), Starts: p.starts, Crashes: p.crashes}
	for _, proc := range p.processes {
		if proc.stalled() {
			s.Stalled++
		}
		if proc.isolated {
			s.Isolated++
		}
	}
	return s
}

// Stop asks every process to wind up its calls, which then return what they have.
// Later leases get new processes.
func (p *Pool) Stop(ctx context.Context) {
	var asked sync.WaitGroup
	p.update(func() {
		p.stopping = true
		for _, proc := range p.processes {
			if proc.draining = true; proc.conn != nil {
				asked.Go(func() {
					if err := proc.conn.stop(ctx); err != nil {
						p.options.Log.V(1).Info(
							"A provider process did not take the request to stop", "error", err.Error(),
						)
					}
				})
			}
		}
	})
	asked.Wait()
}

// Resume undoes Stop, for a controller that starts anew.
func (p *Pool) Resume() { p.update(func() { p.stopping = false }) }

// MaxProcesses returns the bound on processes.
func (p *Pool) MaxProcesses() int { return p.options.MaxProcesses }

// Close ends every process, in use or not, and returns once they are gone.
func (p *Pool) Close() { CloseAll(p) }

// Schema returns the provider's schema.
func (p *Pool) Schema() *tfschema.Provider { return p.schema }
