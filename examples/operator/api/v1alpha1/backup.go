// Package v1alpha1 is the first version of the example's API. Its markers say how it differs from v1.
//
// +groupName=example.graft.dev
// +kubebuilder:object:generate=true
// +graft:convert:webhook:url=https://127.0.0.1:9443/convert
package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Backup copies volumes on a schedule.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              BackupSpec   `json:"spec"`
	Status            BackupStatus `json:"status,omitzero"`
}

// BackupSpec says what to copy, and when.
//
// +graft:convert:added=schedule.timeZone
type BackupSpec struct {
	// +graft:convert:move:to=schedule.cron
	Schedule string `json:"schedule"`
	// +graft:convert:move:to=timeoutSeconds
	// +graft:convert:seconds
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// +kubebuilder:validation:Enum=Full;Delta
	// +graft:convert:enum:old=Delta,new=Incremental
	Mode string `json:"mode,omitempty"`
	// +graft:convert:keyed:key=name
	Volumes map[string]Volume `json:"volumes,omitempty"`
	// +graft:convert:removed
	Notify string `json:"notify,omitempty"`
}

// Volume is one volume to copy.
//
// +graft:convert:added=encrypted
type Volume struct {
	Path string `json:"path,omitempty"`
}

// BackupStatus is what the operator has seen.
//
// +graft:convert:added=encryptedVolumes
type BackupStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}
