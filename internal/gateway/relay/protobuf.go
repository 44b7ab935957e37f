package relay

import (
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protocol buffer, encoded. Its methods append a field.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// text mends what is not UTF-8, for which a reader would refuse the whole message.
func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(value, "\ufffd")))
}

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// decoder reads fields. One that is absent or broken reads as zero, and a broken one sets err.
type decoder struct{ err error }

// values returns each value of a field, still encoded.
func (d *decoder) values(m message, field protowire.Number, kind protowire.Type) (values [][]byte) {
	for len(m) > 0 {
		number, got, size := protowire.ConsumeField(m)
		if size < 0 || number == field && got != kind {
			d.err = errBadVerdict
			return nil
		}
		if number == field {
			_, _, tag := protowire.ConsumeTag(m)
			values = append(values, m[tag:size])
		}
		m = m[size:]
	}
	return values
}

// all reads a repeated message or string.
func (d *decoder) all(m message, field protowire.Number) (all []message) {
	for _, value := range d.values(m, field, protowire.BytesType) {
		content, _ := protowire.ConsumeBytes(value)
		all = append(all, content)
	}
	return all
}

// one reads a message or a string.
func (d *decoder) one(m message, field protowire.Number) message {
	if all := d.all(m, field); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

func (d *decoder) number(m message, field protowire.Number) (n uint64) {
	for _, value := range d.values(m, field, protowire.VarintType) {
		n, _ = protowire.ConsumeVarint(value)
	}
	return n
}
