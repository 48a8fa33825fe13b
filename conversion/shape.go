package conversion

// Shape describes the values that one place in one version can hold. Shapes are immutable, and
// equal parts may be shared.
type Shape struct {
	Type Type
	// Elem describes the items of a List or Map.
	Elem *Shape
	// Fields are those of an Object.
	Fields []Field
}

// Field is one key of an object. Fields of two versions with the same ID and Role are the same field,
// whatever their names.
type Field struct {
	// Name is the key in JSON.
	Name string
	// ID is the Terraform name.
	ID string
	// Role tells apart the keys that stand for one Terraform attribute: "" for the value itself, and
	// "SecretRef", "Ref" or "Selector" for a key that says where to get it. They move together.
	Role  string
	Shape *Shape
}

// Move says that a field has another ID or place in the next version. Both paths are lists of IDs from
// the top. Below the part that they share, they may pass through objects and lists of one item only.
type Move struct {
	From, To []string
}

// inner returns the shape inside any lists and maps.
func (s *Shape) inner() *Shape {
	for s.Type == List || s.Type == Map {
		s = s.Elem
	}
	return s
}

func (s *Shape) field(id, role string) *Field {
	for i := range s.Fields {
		if f := &s.Fields[i]; f.ID == id && f.Role == role {
			return f
		}
	}
	return nil
}
