# Untested: the project's tests have no container engine.
# It takes the place of hush.service, behind the same nginx.conf.

name: hush

services:
  hush:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: /etc/hush.env
    ports:
      # Loopback only: a client that came past nginx could write its own X-Forwarded-For.
      - "127.0.0.1:8787:8787"
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      core: 0
      nofile: 65536
    restart: unless-stopped

volumes:
  data:
