// Package planreport holds the result of `graft plan`, as data and as text.
package planreport

// Report is a plan. It holds no secret, and its JSON is the format of `graft plan -o json`.
type Report struct {
	// Format is raised when a field changes its meaning.
	Format  int      `json:"format"`
	Objects []Result `json:"objects"`
	Summary Summary  `json:"summary"`
}

// Result is the plan for one object.
type Result struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// TerraformName is the Terraform type.
	TerraformName string `json:"terraformName"`
	Namespace     string `json:"namespace,omitempty"`
	Name          string `json:"name"`
	// Source is the file and line of the object, or of the field that Error is about.
	// It is empty for an object that is not in the manifests: it is pruned, or depends on one that would change.
	Source string `json:"source"`
	// Stored is set for a module's object that no manifest has, and that is planned as it is in the cluster.
	Stored bool `json:"stored,omitempty"`
	// Revision is that which a module's object is under, if the plan is for another.
	Revision string `json:"revision,omitempty"`
	// Action is none, create, update, replace, destroy, forget or error.
	Action string `json:"action"`
	// Drops counts the resources that a module's object would destroy and not replace. If it replaces none, its Action
	// is destroy, although the object stays.
	Drops int `json:"drops,omitempty"`
	// Adopts is set where an existing resource would become the object's.
	Adopts bool `json:"adopts,omitempty"`
	// MovedFrom names the object whose resource this one would take over, and MovedTo the one that would take this one's.
	MovedFrom string   `json:"movedFrom,omitempty"`
	MovedTo   string   `json:"movedTo,omitempty"`
	Changes   []Change `json:"changes,omitempty"`
	// Deferred is set for a data source that can be read only once what it depends on has changed.
	Deferred bool `json:"deferred,omitempty"`
	// MayGo is set for a resource that does not change, and that may go along with one that is replaced.
	MayGo bool `json:"mayGo,omitempty"`
	// New is set for a data source or an ephemeral resource that has no object yet.
	New bool `json:"new,omitempty"`
	// Note says why the plan is less sure than usual.
	Note string `json:"note,omitempty"`
	// Held says why the controller would not carry out the action.
	Held string `json:"held,omitempty"`
	// Reason and Error are what the Synced condition would say.
	Reason string `json:"reason,omitempty"`
	Error  string `json:"error,omitempty"`
}

const (
	// ActionError is the Action of an object that cannot be planned.
	ActionError = "error"
	// ActionDestroy and ActionForget are those of a pruned object whose resource goes, and of one whose resource stays.
	ActionDestroy = "destroy"
	ActionForget  = "forget"
)

// Change is one field that would change. Sensitive values are masked.
type Change struct {
	Field             string `json:"field"`
	From              string `json:"from"`
	To                string `json:"to"`
	ForcesReplacement bool   `json:"forcesReplacement,omitempty"`
}

// Summary counts the objects by action. One that is adopted or moved with changes, or held back, counts twice.
type Summary struct {
	Create    int `json:"create"`
	Update    int `json:"update"`
	Replace   int `json:"replace"`
	Unchanged int `json:"unchanged"`
	Errors    int `json:"errors"`
	Adopt     int `json:"adopt"`
	Held      int `json:"held"`
	Deferred  int `json:"deferred"`
	New       int `json:"new"`
	Move      int `json:"move"`
	Destroy   int `json:"destroy"`
	Forget    int `json:"forget"`
	// Skipped counts the documents that are no provider's, Secrets and ConfigMaps aside.
	Skipped int `json:"skipped"`
}

// Changes reports whether applying would do anything, or ask for something that is held back.
func (s Summary) Changes() bool {
	return s.Create+s.Update+s.Replace+s.Adopt+s.Move+s.Destroy+s.Forget > 0
}
