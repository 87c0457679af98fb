# The config of docker-compose.yml. Add your own agent, and put scenarios/ and personas/ beside this file.
targets:
  reference: sip:agent@agent:5060
