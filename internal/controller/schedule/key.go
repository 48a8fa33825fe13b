package schedule

import "github.com/graft-k8s/graft/internal/controller/record"

// Key names what gets turns.
type Key = record.Ref

// Input is something that a turn has read, and whose change calls for another turn.
type Input = record.Ref
