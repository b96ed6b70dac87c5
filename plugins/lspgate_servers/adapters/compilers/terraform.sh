# Validates a root module, and with it the local modules that it calls.
terraform validate -no-color 2>&1 || exit
{ echo .; grep -o '"Dir":"[^"]*"' .terraform/modules/modules.json 2>/dev/null | cut -d'"' -f4; } |
    while read -r folder; do printf 'judged %s\n' "$folder"/*.tf; done
