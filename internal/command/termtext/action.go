package termtext

import "github.com/graft-k8s/graft/internal/api/managed"

var actionLines = map[managed.PlanAction]DiffLine{
	managed.PlanCreate:            {Sign: Added, Text: "create"},
	managed.PlanUpdate:            {Sign: Changed, Text: "update"},
	managed.PlanDestroy:           {Sign: Removed, Text: "destroy"},
	managed.PlanDestroyOld:        {Sign: Removed, Text: "destroy the old resource"},
	managed.PlanDestroyThenCreate: {Sign: Replaced, Text: "replace (destroy, then create)"},
	managed.PlanCreateThenDestroy: {Sign: Replaced, Text: "replace (create, then destroy)"},
	managed.PlanForget:            {Sign: Removed, Text: "forget, and leave the resource"},
	managed.PlanMove:              {Sign: Changed, Text: "move from "},
	managed.PlanDeferred:          {Sign: Changed, Text: "deferred until its count or for_each is known"},
}

// actionLine words the item of a module's plan that says what happens to an instance. Its To is an action, which no
// JSON value can be taken for.
func actionLine(c managed.Change) (_ DiffLine, isAction bool) {
	line, isAction := actionLines[managed.PlanAction(c.To)]
	line.Text = c.Field + ": " + line.Text + c.From
	return line, isAction
}
