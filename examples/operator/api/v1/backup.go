// Package v1 is the second version of the example's API, and the one that is stored.
//
// +groupName=example.graft.dev
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme registers this version's kinds.
func AddToScheme(s *runtime.Scheme) {
	version := schema.GroupVersion{Group: "example.graft.dev", Version: "v1"}
	s.AddKnownTypes(version, &Backup{}, &BackupList{})
	metav1.AddToGroupVersion(s, version)
}

// Backup copies volumes on a schedule.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              BackupSpec   `json:"spec"`
	Status            BackupStatus `json:"status,omitzero"`
}

// BackupSpec says what to copy, and when.
type BackupSpec struct {
	Schedule       Schedule `json:"schedule"`
	TimeoutSeconds *int32   `json:"timeoutSeconds,omitempty"`
	// +kubebuilder:validation:Enum=Full;Incremental
	Mode string `json:"mode,omitempty"`
	// +listType=map
	// +listMapKey=name
	Volumes []Volume `json:"volumes,omitempty"`
}

// Schedule says when a backup runs.
type Schedule struct {
	Cron     string `json:"cron"`
	TimeZone string `json:"timeZone,omitempty"`
}

// Volume is one volume to copy.
type Volume struct {
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
	Encrypted bool   `json:"encrypted,omitempty"`
}

// BackupStatus is what the operator has seen.
type BackupStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	EncryptedVolumes   int32 `json:"encryptedVolumes,omitempty"`
}

// BackupList is a list of backups.
//
// +kubebuilder:object:root=true
type BackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Backup `json:"items"`
}
