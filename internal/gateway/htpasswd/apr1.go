package htpasswd

import "crypto/md5"

// apr1 is FreeBSD's MD5 crypt under Apache's prefix. Its odd steps have no reason but that the format has them.
func apr1(password, salt string) string {
	const prefix = "$apr1$"
	sum := md5.Sum([]byte(password + salt + password))
	text := []byte(password + prefix + salt)
	for i := range len(password) {
		text = append(text, sum[i%md5.Size])
	}
	for n := len(password); n > 0; n >>= 1 {
		if n&1 == 1 {
			text = append(text, 0)
		} else {
			text = append(text, password[0])
		}
	}
	sum = md5.Sum(text)

	for round := range 1000 {
		first, last := string(sum[:]), password
		if round%2 == 1 {
			first, last = last, first
		}
		text = append(text[:0], first...)
		if round%3 != 0 {
			text = append(text, salt...)
		}
		if round%7 != 0 {
			text = append(text, password...)
		}
		sum = md5.Sum(append(text, last...))
	}

	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	hash := []byte(prefix + salt + "$")
	for _, group := range [][]int{{0, 6, 12}, {1, 7, 13}, {2, 8, 14}, {3, 9, 15}, {4, 10, 5}, {11}} {
		bits := 0
		for _, i := range group {
			bits = bits<<8 | int(sum[i])
		}
		for range len(group) + 1 {
			hash, bits = append(hash, alphabet[bits&63]), bits>>6
		}
	}
	return string(hash)
}
