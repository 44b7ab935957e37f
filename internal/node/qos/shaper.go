package qos

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/router"
)

const (
	// batch is the most that the kernel queues as one packet.
	batch = 64 << 10
	// burst is how late the kernel may be to send without the class losing its rate.
	burst = 10 * time.Millisecond
	// backlog is how long a packet may wait in a class that sends at its ceiling.
	backlog    = 50 * time.Millisecond
	maxBacklog = 8 << 20
)

// Set makes a lane's device shape as want says. It touches only what differs, so a change
// loses no packet of a slice that stays. A lane with no device is left for a later call.
func Set(ns router.Namespace, lane v1alpha1.Lane, want State) error {
	return onLane(ns, lane, func(link netlink.Link, shaping bool) error {
		root := netlink.NewHtb(netlink.QdiscAttrs{LinkIndex: link.Attrs().Index, Handle: rootQdisc, Parent: netlink.HANDLE_ROOT})
		switch wanted := want.Kbps > 0; {
		case !wanted && shaping:
			return netlink.QdiscDel(root)
		case !wanted:
			return nil
		case !shaping:
			if err := netlink.QdiscReplace(root); err != nil {
				return fmt.Errorf("add a queue, which needs the kernel's sch_htb: %w", err)
			}
		}
		return setClasses(link, want)
	})
}

// Drops returns how many packets each class of a lane has had no room for, by handle.
func Drops(ns router.Namespace, lane v1alpha1.Lane) (map[uint32]uint32, error) {
	drops := map[uint32]uint32{}
	return drops, onLane(ns, lane, func(link netlink.Link, _ bool) error {
		classes, err := htbClasses(link)
		for handle, class := range classes {
			drops[handle] = class.Statistics.Queue.Drops
		}
		return err
	})
}

// onLane calls f inside the router, if the lane has a device, and tells it whether that has HTB.
func onLane(ns router.Namespace, lane v1alpha1.Lane, f func(link netlink.Link, shaping bool) error) error {
	err := ns.Do(func() error {
		link, err := netlink.LinkByName(router.LaneName(lane))
		if err != nil {
			return err
		}
		qdiscs, err := netlink.QdiscList(link)
		if err != nil {
			return err
		}
		return f(link, slices.ContainsFunc(qdiscs, func(q netlink.Qdisc) bool { return q.Type() == "htb" }))
	})
	if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing || err == nil {
		return nil
	}
	return fmt.Errorf("shape %s: %w", router.LaneName(lane), err)
}

func htbClasses(link netlink.Link) (map[uint32]*netlink.HtbClass, error) {
	list, err := netlink.ClassList(link, 0)
	classes := map[uint32]*netlink.HtbClass{}
	for _, class := range list {
		if htb, ok := class.(*netlink.HtbClass); ok {
			classes[htb.Handle] = htb
		}
	}
	return classes, err
}

func setClasses(link netlink.Link, want State) error {
	have, err := htbClasses(link)
	if err != nil {
		return err
	}
	set := func(parent uint32, c Class) error {
		next := netlink.NewHtbClass(netlink.ClassAttrs{LinkIndex: link.Attrs().Index, Handle: c.Handle, Parent: parent}, netlink.HtbClassAttrs{
			Rate: uint64(c.GuaranteedKbps) * 1000, Buffer: bytesIn(burst, c.GuaranteedKbps),
			Ceil: uint64(c.CeilingKbps) * 1000, Cbuffer: bytesIn(burst, c.CeilingKbps),
			Prio: uint32(c.Priority), Quantum: batch,
		})
		old := have[c.Handle]
		delete(have, c.Handle)
		if old != nil && old.Rate == next.Rate && old.Ceil == next.Ceil && old.Prio == next.Prio {
			return nil
		}
		if err := netlink.ClassReplace(next); err != nil || parent == rootQdisc {
			return err
		}
		return setQueue(link, c.Handle, min(bytesIn(backlog, c.CeilingKbps)+batch, maxBacklog))
	}
	errs := []error{set(rootQdisc, Class{Handle: rootClass, GuaranteedKbps: want.Kbps, CeilingKbps: want.Kbps})}
	for _, class := range want.Classes {
		errs = append(errs, set(rootClass, class))
	}
	for _, old := range have {
		errs = append(errs, netlink.ClassDel(old))
	}
	return errors.Join(errs...)
}

// bytesIn returns what a rate sends in some time, and at least a packet.
func bytesIn(d time.Duration, kbps int64) uint32 {
	return uint32(max(kbps*d.Milliseconds()/8, 1600))
}

// setQueue bounds a class's queue in bytes. The default counts batches, and would hold seconds of a slow class.
// Package netlink has no type for bfifo.
func setQueue(link netlink.Link, class, limit uint32) error {
	_, minor := netlink.MajorMinor(class)
	req := nl.NewNetlinkRequest(unix.RTM_NEWQDISC, unix.NLM_F_CREATE|unix.NLM_F_REPLACE|unix.NLM_F_ACK)
	req.AddData(&nl.TcMsg{Ifindex: int32(link.Attrs().Index), Handle: netlink.MakeHandle(minor, 0), Parent: class})
	req.AddData(nl.NewRtAttr(nl.TCA_KIND, nl.ZeroTerminated("bfifo")))
	req.AddData(nl.NewRtAttr(nl.TCA_OPTIONS, nl.Uint32Attr(limit)))
	_, err := req.Execute(unix.NETLINK_ROUTE, 0)
	return err
}
