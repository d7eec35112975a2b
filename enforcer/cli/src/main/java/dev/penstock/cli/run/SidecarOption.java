package dev.penstock.cli.run;

import static dev.penstock.sidecar.proxy.context.ProxyLimits.DEFAULTS;

import dev.penstock.policy.value.Durations;
import org.jspecify.annotations.Nullable;

/** The options of {@code run} and {@code pod}, in the order of their help. Each takes a value. */
enum SidecarOption {
  // Only for run.
  POLICY("--policy", "PATH", "A file or folder of policies, watched for changes."),
  LISTEN("--listen", "HOST:PORT", "Where clients connect."),
  UPSTREAM("--upstream", "HOST:PORT", "Where the application listens."),
  STATE("--state", "DIR", "Holds the pools' ledger."),
  PODS("--pods", "N", "How many enforcers share buckets of Cluster scope.", 1),

  // Only for pod.
  ROUTE(
      "--route",
      "HOST:PORT=HOST:PORT",
      "Where clients connect, and where the application listens."),
  PROBE(
      "--probe",
      "NAME=URL",
      "Serves /probes/NAME, which probes an http://, tcp:// or grpc:// URL."),
  PROBE_HEADER("--probe-header", "NAME=HEADER:VALUE", "A header of an HTTP probe."),
  PROBE_TIMEOUT("--probe-timeout", "NAME=SECONDS", "How long a probe may take. Default: 1."),

  // For both.
  ADMIN("--admin", "HOST:PORT", "Where health and metrics are served.", "0.0.0.0:7190"),
  API("--api", "HOST:PORT", "Where the local API listens, on loopback.", "127.0.0.1:7191"),
  STORE(
      "--store",
      "URL",
      "The Valkey or Redis that shares buckets of Cluster scope: redis://HOST:PORT or"
          + " rediss://HOST:PORT. Default: the variable PENSTOCK_STORE."),
  DRAIN_TIMEOUT(
      "--drain-timeout", "DURATION", "How long requests may run on after SIGTERM.", "25s"),
  MAX_HEADER_BYTES(
      "--max-header-bytes",
      "AMOUNT",
      "The most for a request line, and again for its headers.",
      DEFAULTS.headerBytes()),
  HEADER_TIMEOUT(
      "--header-timeout",
      "DURATION",
      "How long a client may take to send a request's head.",
      Durations.format(DEFAULTS.headerTimeout())),
  IDLE_TIMEOUT(
      "--idle-timeout",
      "DURATION",
      "How long a connection with no request stays open.",
      Durations.format(DEFAULTS.idleTimeout())),
  MAX_CONNECTIONS(
      "--max-connections", "AMOUNT", "Clients' connections at once.", DEFAULTS.connections()),
  MAX_STREAMS(
      "--max-streams", "AMOUNT", "Streams at once on an HTTP/2 connection.", DEFAULTS.streams()),
  MAX_RESETS(
      "--max-resets-per-second",
      "AMOUNT",
      "Stream resets on an HTTP/2 connection.",
      DEFAULTS.resetsPerSecond()),
  MAX_WAITING_BYTES(
      "--max-waiting-bytes",
      "AMOUNT",
      "The memory that all waiting requests share.",
      DEFAULTS.waitingBytes()),
  MIN_CLIENT_RATE(
      "--min-client-rate",
      "AMOUNT",
      "Bytes a second below which a client loses its slot; 0 for never.",
      DEFAULTS.minClientBytesPerSecond());

  final String flag;
  final String label;
  final String description;
  final @Nullable String defaultValue;

  SidecarOption(String flag, String label, String description) {
    this(flag, label, description, null);
  }

  SidecarOption(String flag, String label, String description, @Nullable Object defaultValue) {
    this.flag = flag;
    this.label = label;
    this.description = description;
    this.defaultValue = defaultValue == null ? null : defaultValue.toString();
  }

  boolean isRequired() {
    return this == POLICY || this == LISTEN || this == UPSTREAM;
  }

  boolean isRepeatable() {
    return this == ROUTE || this == PROBE || this == PROBE_HEADER || this == PROBE_TIMEOUT;
  }
}
