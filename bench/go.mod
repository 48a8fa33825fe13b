module github.com/graft-k8s/graft/bench

go 1.26.0

require github.com/graft-k8s/graft v0.0.0

replace github.com/graft-k8s/graft => ..
