package testprovider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// Entry returns the resource ledger_entry.
func Entry() resource.Resource { return &entry{} }

type entry struct{ service *ledger.Service }

type entryModel struct {
	ID                types.String      `tfsdk:"id"`
	Name              types.String      `tfsdk:"name"`
	Value             types.String      `tfsdk:"value"`
	Zone              types.String      `tfsdk:"zone"`
	Seed              types.String      `tfsdk:"seed"`
	Retries           types.Int64       `tfsdk:"retries"`
	Tags              map[string]string `tfsdk:"tags"`
	Password          types.String      `tfsdk:"password"`
	PasswordWO        types.String      `tfsdk:"password_wo"`
	PasswordWOVersion types.Int64       `tfsdk:"password_wo_version"`
	Secret            types.String      `tfsdk:"secret"`
	Settings          *settingsModel    `tfsdk:"settings"`
}

type settingsModel struct {
	Mode types.String `tfsdk:"mode"`
	Size types.Int64  `tfsdk:"size"`
}

func (*entry) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "ledger_entry"
}

func (*entry) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	keep := []planmodifier.String{stringplanmodifier.UseStateForUnknown()}
	replace := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	resp.Schema.Attributes = map[string]schema.Attribute{
		"id":                  schema.StringAttribute{Computed: true, PlanModifiers: keep},
		"name":                schema.StringAttribute{Optional: true},
		"value":               schema.StringAttribute{Optional: true},
		"zone":                schema.StringAttribute{Optional: true, PlanModifiers: replace},
		"seed":                schema.StringAttribute{Optional: true, PlanModifiers: replace},
		"retries":             schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(defaultRetries)},
		"tags":                schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"password":            schema.StringAttribute{Optional: true, Sensitive: true},
		"password_wo":         schema.StringAttribute{Optional: true, WriteOnly: true},
		"password_wo_version": schema.Int64Attribute{Optional: true},
		"secret":              schema.StringAttribute{Computed: true, Sensitive: true, PlanModifiers: keep},
	}
	resp.Schema.Blocks = map[string]schema.Block{"settings": schema.SingleNestedBlock{Attributes: map[string]schema.Attribute{
		"mode": schema.StringAttribute{Optional: true},
		"size": schema.Int64Attribute{Optional: true},
	}}}
}

func (*entry) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{"id": identityschema.StringAttribute{RequiredForImport: true}}
}

func (e *entry) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	e.service, _ = req.ProviderData.(*ledger.Service)
}

func (e *entry) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m entryModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("password_wo"), &m.PasswordWO)...)
	e.warn(&resp.Diagnostics, ledger.Create, "create", m)
	item, err := e.service.Create(ctx, m.item())
	report(&resp.Diagnostics, err)
	if item.ID != "" {
		resp.Diagnostics.Append(m.save(ctx, item, &resp.State, resp.Identity)...)
	}
}

func (e *entry) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m entryModel
	resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	e.warn(&resp.Diagnostics, ledger.Read, "read", m)
	item, found, err := e.service.Read(ctx, m.item())
	switch {
	case err != nil:
		report(&resp.Diagnostics, err)
	case found:
		resp.Diagnostics.Append(m.save(ctx, item, &resp.State, resp.Identity)...)
	default:
		resp.Diagnostics.Append(resp.Identity.SetAttribute(ctx, path.Root("id"), m.ID)...)
		resp.State.RemoveResource(ctx)
	}
}

func (e *entry) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var m, old entryModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &old)...)
	if !m.PasswordWOVersion.Equal(old.PasswordWOVersion) {
		resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("password_wo"), &m.PasswordWO)...)
	}
	e.warn(&resp.Diagnostics, ledger.Update, "update", m)
	if err := e.service.Update(ctx, m.item()); err != nil {
		report(&resp.Diagnostics, err)
		return
	}
	resp.Diagnostics.Append(m.save(ctx, m.item(), &resp.State, resp.Identity)...)
}

func (e *entry) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m entryModel
	resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	e.warn(&resp.Diagnostics, ledger.Destroy, "destroy", m)
	report(&resp.Diagnostics, e.service.Destroy(ctx, m.item()))
}

func (e *entry) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var m entryModel
	if e.service != nil && !req.State.Raw.IsNull() && !req.State.Get(ctx, &m).HasError() {
		e.warn(&resp.Diagnostics, ledger.Update, "plan", m)
	}
}

func (e *entry) warn(ds *diag.Diagnostics, op ledger.Op, call string, m entryModel) {
	if e.service.Warns(op, m.item()) {
		ds.AddWarning("mind the "+call, "with "+m.Password.ValueString())
	}
}

func (*entry) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("id"), path.Root("id"), req, resp)
}

// MoveState takes a ledger_item. The read that follows finds all but the ID.
func (*entry) MoveState(context.Context) []resource.StateMover {
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		var old struct{ ID string }
		if req.SourceTypeName == "ledger_item" && json.Unmarshal(req.SourceRawState.JSON, &old) == nil {
			m := entryModel{Retries: types.Int64Value(defaultRetries)}
			resp.Diagnostics.Append(m.save(ctx, ledger.Item{ID: old.ID}, &resp.TargetState, resp.TargetIdentity)...)
		}
	}
	return []resource.StateMover{{StateMover: move}}
}

func report(ds *diag.Diagnostics, err error) {
	if err != nil {
		ds.AddError(err.Error(), "")
	}
}

func (m entryModel) item() ledger.Item {
	item := ledger.Item{
		ID: m.ID.ValueString(), Name: m.Name.ValueString(), Value: m.Value.ValueString(), Zone: m.Zone.ValueString(), Seed: m.Seed.ValueString(),
		Password: m.Password.ValueString(), PasswordWO: m.PasswordWO.ValueString(), Secret: m.Secret.ValueString(), Tags: m.Tags,
	}
	if m.Settings != nil {
		item.Settings = &ledger.Settings{Mode: m.Settings.Mode.ValueString(), Size: m.Settings.Size.ValueInt64()}
	}
	return item
}

// save writes the item over the model, into the state. What is null stays so while the item has its zero there.
func (m entryModel) save(ctx context.Context, item ledger.Item, state *tfsdk.State, identity *tfsdk.ResourceIdentity) diag.Diagnostics {
	texts := map[*types.String]string{&m.ID: item.ID, &m.Name: item.Name, &m.Value: item.Value, &m.Zone: item.Zone, &m.Password: item.Password, &m.Secret: item.Secret}
	if item.Settings == nil {
		m.Settings = nil
	} else {
		if m.Settings == nil {
			m.Settings = &settingsModel{}
		}
		texts[&m.Settings.Mode] = item.Settings.Mode
		if m.Settings.Size.ValueInt64() != item.Settings.Size {
			m.Settings.Size = types.Int64Value(item.Settings.Size)
		}
	}
	for attribute, text := range texts {
		if attribute.ValueString() != text {
			*attribute = types.StringValue(text)
		}
	}
	if len(m.Tags)+len(item.Tags) > 0 {
		m.Tags = item.Tags
	}
	m.PasswordWO = types.StringNull()
	return append(state.Set(ctx, m), identity.SetAttribute(ctx, path.Root("id"), m.ID)...)
}
