module github.com/graft-k8s/graft/conversion

go 1.24.0
