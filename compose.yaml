# Label Studio on PostgreSQL, and the backend, for a team. docs/servers.md says how to start it.
name: teamsheet

services:
  db:
    image: postgres:16-bookworm
    environment:
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, to a long random text}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "labelstudio"]
      interval: 5s
      retries: 20
    restart: unless-stopped

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    command: ["label-studio", "start", "--no-browser", "--port", "8080", "--enable-legacy-api-token"]
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: db
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: labelstudio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, to a long random text}
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?Set it in .env, to the owner's email address}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?Set it in .env, to the owner's password}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_API_KEY:?Set it in .env, to 40 random hex digits}
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      LOCAL_FILES_SERVING_ENABLED: "true"
      LOCAL_FILES_DOCUMENT_ROOT: /task-media
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
      WEBHOOK_TIMEOUT: "10"
      fflag_fix_back_4620_memory_efficient_predictions_import_08012025_short: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      FEATURE_FLAGS_OFFLINE: "true"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    extra_hosts:
      - raw.githubusercontent.com:127.0.0.1  # it fetches tips from there, whatever the settings above
    ports:
      - ${LISTEN:-127.0.0.1}:8080:8080
    volumes:
      - studio:/label-studio/data
      - media:/task-media:ro
    depends_on:
      db:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "python3", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/health', timeout=3)"]
      interval: 5s
      start_period: 5m
    restart: unless-stopped

  teamsheet:
    build:
      context: .
      args:
        TORCH: ${TORCH:-cpu}
    command: >-
      serve ${SERVE:-} --media-root /task-media --backend-url http://teamsheet.internal:9090
      --public-url ${PUBLIC_URL:-http://localhost:8080}
    user: ${MATCHES_OWNER:-1001}:0
    networks:
      default:
        aliases: [teamsheet.internal]  # Label Studio takes no webhook for a name without a dot
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:?Set it in .env, to 40 random hex digits}
    volumes:
      - ${MATCHES:?Set it in .env, to the folder with your videos and match folders}:/matches
      - media:/task-media
      - home:/home/teamsheet
    depends_on:
      label-studio:
        condition: service_healthy
    restart: unless-stopped

volumes:
  database:
  studio:
  media:
  home:
