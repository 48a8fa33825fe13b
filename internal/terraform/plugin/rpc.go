package plugin

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
)

// method is one call of the protocol.
type method struct {
	name   string
	v5, v6 string
	// rateLimited calls reach the provider's service, and so count against CallsPerSecond.
	rateLimited bool
}

func newMethod(name, nameIn5 string, rateLimited bool) method {
	return method{name, "/tfplugin5.Provider/" + cmp.Or(nameIn5, name), "/tfplugin6.Provider/" + name, rateLimited}
}

var (
	getMetadata      = newMethod("GetMetadata", "", false)
	getSchema        = newMethod("GetProviderSchema", "GetSchema", false)
	getIdentities    = newMethod("GetResourceIdentitySchemas", "", false)
	validateProvider = newMethod("ValidateProviderConfig", "PrepareProviderConfig", false)
	configure        = newMethod("ConfigureProvider", "Configure", false)
	stopProvider     = newMethod("StopProvider", "Stop", false)
	validateResource = newMethod("ValidateResourceConfig", "ValidateResourceTypeConfig", false)
	validateData     = newMethod("ValidateDataResourceConfig", "ValidateDataSourceConfig", false)
	upgradeState     = newMethod("UpgradeResourceState", "", false)
	upgradeIdentity  = newMethod("UpgradeResourceIdentity", "", false)
	moveState        = newMethod("MoveResourceState", "", false)
	planChange       = newMethod("PlanResourceChange", "", false)
	readResource     = newMethod("ReadResource", "", true)
	readData         = newMethod("ReadDataSource", "", true)
	importState      = newMethod("ImportResourceState", "", true)
	applyChange      = newMethod("ApplyResourceChange", "", true)
)

// connection is the gRPC connection to one process.
type connection struct {
	*process
	conn     *grpc.ClientConn
	protocol int
	// close asks the process to end, makes sure that it does, and removes its files.
	close func()
	// mask, if set, is applied to the errors that the process reports.
	mask func(string) string

	onCall func(rpc, typeName string, d time.Duration, failed bool)
	calls  atomic.Int64
	// log is nil unless the provider's own log is passed on.
	log *processLog
}

type diagnosed interface{ GetDiagnostics() []*tfplugin.Diagnostic }

// call makes one call, and returns the errors among the response's diagnostics.
func (c *connection) call(ctx context.Context, m method, typeName string, request, response any) error {
	c.calls.Add(1)
	start := time.Now()
	err := c.invoke(ctx, m, request, response)
	if r, ok := response.(diagnosed); ok && err == nil {
		c.passOnWarnings(ctx, r.GetDiagnostics())
		if ds := decodeDiagnostics(r.GetDiagnostics(), false); ds != nil {
			err = c.sandbox.explainDenials(c.masked(ds))
		}
	}
	if c.onCall != nil {
		c.onCall(m.name, typeName, time.Since(start), err != nil)
	}
	return err
}

func (c *connection) path(m method) string {
	if c.protocol == 5 {
		return m.v5
	}
	return m.v6
}

func (c *connection) invoke(ctx context.Context, m method, request, response any) error {
	if c.ended() {
		// gRPC may not have noticed yet, and would open a stream that nobody reads.
		return notSentError{m, c.exitError()}
	}
	// gRPC names the peer only once it has opened a stream: without one, nothing was sent.
	var reached peer.Peer
	var trailer metadata.MD
	err := c.conn.Invoke(ctx, c.path(m), request, response, grpc.Peer(&reached), grpc.Trailer(&trailer))
	if err != nil {
		return c.callError(ctx, m, reached.Addr != nil, trailer, err)
	}
	return nil
}
