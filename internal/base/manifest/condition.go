package manifest

import "strings"

// Condition is one entry of status.conditions. The zero value is an absent one.
type Condition struct{ Status, Reason, Message string }

// Condition returns the object's condition of this type.
func (o *Object) Condition(conditionType string) Condition {
	path := At("status", "conditions").item("type", conditionType)
	status, _ := Scalar(o.Get(path.Field("status")))
	return Condition{Status: status, Reason: o.Text(path.Field("reason")), Message: o.Text(path.Field("message"))}
}

// IsTrue also accepts an unquoted True, which YAML reads as a boolean.
func (c Condition) IsTrue() bool { return strings.EqualFold(c.Status, "true") }

// IsFalse is not the opposite of IsTrue: a condition may be absent or Unknown.
func (c Condition) IsFalse() bool { return strings.EqualFold(c.Status, "false") }
