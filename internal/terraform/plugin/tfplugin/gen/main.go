// Command gen writes tfplugin.pb.go from the .proto files that the terraform-plugin-go module publishes.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/pluginpb"
)

// protoPackage differs from terraform-plugin-go's, so that both can be linked into one program.
const protoPackage = "graft.tfplugin"

const header = "// Derived from tfplugin6.proto, copyright IBM Corp.\n// SPDX-License-Identifier: MPL-2.0\n\n"

var used = []string{
	"DynamicValue", "Diagnostic", "AttributePath", "RawState", "Schema", "ResourceIdentitySchema", "ResourceIdentityData",
	"ServerCapabilities", "ClientCapabilities", "Deferred", "Function", "ActionSchema",
	"GetMetadata", "GetProviderSchema", "GetResourceIdentitySchemas", "ValidateProviderConfig", "ConfigureProvider", "StopProvider",
	"ValidateResourceConfig", "ValidateDataResourceConfig", "UpgradeResourceState", "UpgradeResourceIdentity",
	"ReadResource", "PlanResourceChange", "ApplyResourceChange", "ImportResourceState", "ReadDataSource",
	"MoveResourceState",
	"ValidateEphemeralResourceConfig", "OpenEphemeralResource", "RenewEphemeralResource", "CloseEphemeralResource",
	"CallFunction", "FunctionError", "ValidateListResourceConfig", "ListResource",
}

var namesIn5 = map[string]string{
	"ValidateProviderConfig": "PrepareProviderConfig", "ConfigureProvider": "Configure", "StopProvider": "Stop",
	"ValidateResourceConfig": "ValidateResourceTypeConfig", "ValidateDataResourceConfig": "ValidateDataSourceConfig",
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	out, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/hashicorp/terraform-plugin-go/tfprotov6").Output()
	if err != nil {
		return fmt.Errorf("finding terraform-plugin-go: %w", err)
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
		ImportPaths: []string{filepath.Dir(strings.TrimSpace(string(out)))},
	})}
	files, err := compiler.Compile(context.Background(), "tfprotov5/internal/tfplugin5/tfplugin5.proto", "tfprotov6/internal/tfplugin6/tfplugin6.proto")
	if err != nil {
		return err
	}
	for _, name := range used {
		old, renamed := namesIn5[name]
		if !renamed {
			old = name
		}
		if err := sameOnWire(files[0].Messages().ByName(protoreflect.Name(old)), files[1].Messages().ByName(protoreflect.Name(name))); err != nil {
			return err
		}
	}
	return write(trim(protodesc.ToFileDescriptorProto(files[1])))
}

// sameOnWire checks that a field number that both protocols use means the same in both.
func sameOnWire(v5, v6 protoreflect.MessageDescriptor) error {
	var errs []error
	for i := range v5.Fields().Len() {
		old := v5.Fields().Get(i)
		if v6.FullName() == "tfplugin6.Schema.Attribute" && old.Number() >= 10 {
			continue // package plugin reads write_only from the unknown fields
		}
		if f := v6.Fields().ByNumber(old.Number()); f != nil && (f.Name() != old.Name() || f.Kind() != old.Kind()) {
			errs = append(errs, fmt.Errorf("%s and %s share a number", old.FullName(), f.FullName()))
		}
	}
	for i := range v5.Messages().Len() {
		old := v5.Messages().Get(i)
		if m := v6.Messages().ByName(old.Name()); m != nil {
			errs = append(errs, sameOnWire(old, m))
		}
	}
	return errors.Join(errs...)
}

func trim(file *descriptorpb.FileDescriptorProto) *descriptorpb.FileDescriptorProto {
	file.Name, file.Package = proto.String("graft/tfplugin.proto"), proto.String(protoPackage)
	file.Options.GoPackage = proto.String("github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin")
	file.Service = nil
	file.MessageType = slices.DeleteFunc(file.MessageType, func(m *descriptorpb.DescriptorProto) bool { return !slices.Contains(used, m.GetName()) })
	renameTypes(file.MessageType)
	return file
}

func renameTypes(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		for _, f := range m.Field {
			if name, ok := strings.CutPrefix(f.GetTypeName(), ".tfplugin6."); ok {
				f.TypeName = proto.String("." + protoPackage + "." + name)
			}
		}
		renameTypes(m.NestedType)
	}
}

func write(file *descriptorpb.FileDescriptorProto) error {
	timestamp := protodesc.ToFileDescriptorProto(timestamppb.File_google_protobuf_timestamp_proto)
	generator, err := protogen.Options{}.New(&pluginpb.CodeGeneratorRequest{
		FileToGenerate: []string{file.GetName()},
		ProtoFile:      []*descriptorpb.FileDescriptorProto{timestamp, file},
	})
	if err != nil {
		return err
	}
	source, err := gengo.GenerateFile(generator, generator.FilesByPath[file.GetName()]).Content()
	if err != nil {
		return err
	}
	return os.WriteFile("tfplugin.pb.go", append([]byte(header), source...), 0o644)
}
