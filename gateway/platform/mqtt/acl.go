package mqtt

// ACL returns the lines of mosquitto's acl_file that give login access, such
// as "read", to filters.
func ACL(login Login, access string, filters []string) []string {
	var lines []string
	if login.Username != "" {
		lines = append(lines, "user "+login.Username)
	}
	for _, filter := range filters {
		lines = append(lines, "topic "+access+" "+filter)
	}
	return lines
}
