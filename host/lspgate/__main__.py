from lspgate.client.main import main

main()
