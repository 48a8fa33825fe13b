package expression

import (
	"errors"
	"fmt"
	"math/big"
	"net"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
	netutils "k8s.io/utils/net"
)

var cidrSubnetsFunc = variadic(specOf(cidrSubnets, cty.List(cty.String), cty.String), function.Parameter{Type: cty.Number})

// parseNetwork reads an octet with leading zeros as decimal, as Terraform does.
func parseNetwork(prefix string) (*net.IPNet, error) {
	_, network, err := netutils.ParseCIDRSloppy(prefix)
	return network, err
}

func integer(v cty.Value) (*big.Int, error) {
	var n big.Int
	return &n, gocty.FromCtyValue(v, &n)
}

// extraBits reads by how many bits a prefix is to be made longer.
func extraBits(network *net.IPNet, v cty.Value, least int) (int, error) {
	var extra int
	if err := gocty.FromCtyValue(v, &extra); err != nil {
		return 0, err
	}
	if ones, bits := network.Mask.Size(); extra < least || extra > bits-ones {
		return 0, fmt.Errorf("a prefix of %d bits cannot be extended by %d", ones, extra)
	}
	return extra, nil
}

func cidrHost(args []cty.Value) (cty.Value, error) {
	network, networkErr := parseNetwork(args[0].AsString())
	number, numberErr := integer(args[1])
	if err := errors.Join(networkErr, numberErr); err != nil {
		return cty.NilVal, err
	}
	ip, err := cidr.HostBig(network, number)
	return cty.StringVal(ip.String()), err
}

func cidrNetmask(prefix string) (string, error) {
	network, err := parseNetwork(prefix)
	if err != nil {
		return "", err
	}
	if network.IP.To4() == nil {
		return "", errors.New("only an IPv4 network has a netmask")
	}
	return net.IP(network.Mask).String(), nil
}

func cidrSubnet(args []cty.Value) (cty.Value, error) {
	network, networkErr := parseNetwork(args[0].AsString())
	number, numberErr := integer(args[2])
	if err := errors.Join(networkErr, numberErr); err != nil {
		return cty.NilVal, err
	}
	extra, err := extraBits(network, args[1], 0)
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	if number.Sign() < 0 {
		return cty.NilVal, function.NewArgErrorf(2, "it must not be negative")
	}
	subnet, err := cidr.SubnetBig(network, extra, number)
	return cty.StringVal(subnet.String()), err
}

// cidrSubnets lays subnets out one after another, each at the first free address that is a multiple of its size.
func cidrSubnets(args []cty.Value) (cty.Value, error) {
	network, err := parseNetwork(args[0].AsString())
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	ones, bits := network.Mask.Size()
	var subnets []cty.Value
	last := big.NewInt(-1) // the offset of the last address that is taken
	for i, arg := range args[1:] {
		extra, err := extraBits(network, arg, 1)
		if err != nil {
			return cty.NilVal, function.NewArgError(i+1, err)
		}
		hostBits := uint(bits - ones - extra)
		number := new(big.Int).Rsh(last, hostBits)
		number.Add(number, big.NewInt(1))
		if number.BitLen() > extra {
			return cty.NilVal, function.NewArgErrorf(i+1, "no room is left in %s for a prefix of %d bits", network, ones+extra)
		}
		subnet, err := cidr.SubnetBig(network, extra, new(big.Int).Set(number))
		if err != nil {
			return cty.NilVal, function.NewArgError(i+1, err)
		}
		subnets = append(subnets, cty.StringVal(subnet.String()))
		last.Lsh(number.Add(number, big.NewInt(1)), hostBits).Sub(last, big.NewInt(1))
	}
	return listOf(cty.String, subnets), nil
}

func cidrContains(args []cty.Value) (cty.Value, error) {
	network, err := parseNetwork(args[0].AsString())
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	first, last, err := addressRange(args[1].AsString())
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	if (first.To4() == nil) != (network.IP.To4() == nil) {
		return cty.NilVal, errors.New("one address is IPv4 and the other IPv6")
	}
	return cty.BoolVal(network.Contains(first) && network.Contains(last)), nil
}

// addressRange reads an address or a prefix.
func addressRange(text string) (first, last net.IP, err error) {
	if ip := netutils.ParseIPSloppy(text); ip != nil {
		return ip, ip, nil
	}
	network, err := parseNetwork(text)
	if err != nil {
		return nil, nil, err
	}
	first, last = cidr.AddressRange(network)
	return first, last, nil
}
