package dev.penstock.sidecar.proxy.context;

import dev.penstock.engine.Refusal;

/** A failure of a request that no policy caused. The names are metric labels. */
public enum ProxyFault {
  MALFORMED_REQUEST(400, "The request is malformed"),
  HEADER_TOO_LARGE(431, "The request's head is too large"),
  HEADER_TIMEOUT(408, "The request's head took too long to arrive"),
  TOO_MANY_CONNECTIONS(503, "Too many connections are open"),
  OUT_OF_BUFFER(503, "There is no memory left to hold the request"),
  SLOW_CLIENT(408, "The client is too slow to keep its slot"),
  APPLICATION_UNREACHABLE(502, "The application cannot be reached"),
  APPLICATION_BROKE_OFF(502, "The application broke off or gave a malformed answer"),
  /** Only counted: the response goes on. */
  BAD_COST(502, "The application reported a malformed cost");

  final int status;
  final String summary;

  ProxyFault(int status, String summary) {
    this.status = status;
    this.summary = summary;
  }

  public Refusal refusal() {
    return Refusal.of(status, summary + ".");
  }
}
