package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/provider"
)

// engineFlags tune the controller and say what tenants may do.
type engineFlags struct {
	provider.Options
	// poll is the default of --poll, if not the controller's.
	poll          time.Duration
	verbose, json bool
}

func (f *engineFlags) bind(cmd *cobra.Command) {
	if f.poll == 0 {
		f.poll = reconcile.DefaultPoll
	}
	flags := cmd.Flags()
	flags.DurationVar(&f.Poll, "poll", f.poll,
		"how often to check each resource for drift; the first check after a change can come sooner, or up to "+
			"a tenth later")
	flags.DurationVar(&f.CreationGrace, "creation-grace", reconcile.DefaultCreationGrace,
		"how long the provider must keep reporting a resource as missing before graft treats it as gone")
	flags.DurationVar(&f.ShutdownGrace, "shutdown-grace", reconcile.DefaultShutdownGrace,
		"how long running applies may continue after SIGTERM; keep it below the pod's "+
			"terminationGracePeriodSeconds")
	flags.IntVar(&f.Workers, "workers", reconcile.DefaultWorkers,
		"how many objects to reconcile at once; one that waits for a slow provider call does not count")
	flags.IntVar(&f.MaxApplies, "max-applies", reconcile.DefaultMaxApplies,
		"how many creates, updates and destroys may run at once")
	flags.IntVar(&f.MaxProcesses, "max-provider-processes", 8,
		"how many provider processes may run at once; each provider configuration in use needs one, and "+
			"beyond the limit they take turns; while calls hang there can be twice as many")
	flags.Float64Var(&f.CallsPerSecond, "max-provider-rate", 0,
		"how many reads, imports and applies per second to send to the provider (default: no limit)")
	f.bindTenancy(cmd)
	flags.BoolVarP(&f.verbose, "verbose", "v", false,
		"log every event; without it, graft logs only failures and resources that are created, replaced, "+
			"destroyed, moved or left behind")
	flags.BoolVar(&f.json, "log-json", false, "write the log as JSON")
}

// bindTenancy binds the flags that decide how an object's inputs resolve and what the provider sees.
func (f *engineFlags) bindTenancy(cmd *cobra.Command) {
	flags := cmd.Flags()
	bindSandbox(cmd, &f.ReadPaths, &f.WritePaths, &f.NoSandbox)
	flags.StringVar(&f.ProviderLog, "provider-log", "",
		"also show the provider's own log, up to this `level`: error, warn, info, debug or trace (default: "+
			"off)")
	flags.StringArrayVar(&f.Env, "provider-env", nil,
		"pass the environment variable of this `name` to the provider, for cluster-wide provider "+
			"configurations only; repeatable")
	flags.BoolVar(&f.AllowNamespacedConfigs, "allow-namespaced-configs", false,
		"allow namespaced ProviderConfigs; whoever can write one can make the provider run commands and call "+
			"any endpoint")
	flags.BoolVar(&f.AllowCrossNamespaceReferences, "allow-cross-namespace-references", false,
		"let references read objects in other namespaces, including their sensitive attributes")
}

// options returns the options, and makes their logger that of the libraries too.
func (f *engineFlags) options(cmd *cobra.Command) provider.Options {
	settings := &slog.HandlerOptions{}
	if f.verbose {
		settings.Level = slog.Level(-1)
	}
	var handler slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), settings)
	if f.json {
		handler = slog.NewJSONHandler(cmd.ErrOrStderr(), settings)
	}
	o := f.Options
	o.Log = logr.FromSlogHandler(handler)
	log.SetLogger(o.Log)
	klog.SetLogger(o.Log)
	return o
}

// unlessInterrupted drops the error of a start-up that a signal cut short.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return err
}
