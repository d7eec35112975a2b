package dev.penstock.cli.log;

import java.util.List;

/** What replay can use of a line, beside headers and costs, and its usual names, best first. */
public enum Column {
  /** When the line was written, which is when its request ended. */
  TIME("time", "msec time_iso8601 time_local timestamp @timestamp ts time datetime date"),
  /** When the request arrived. */
  START("start", "start_time starttime startutc request_start start"),
  REQUEST("request", "request request_line"),
  METHOD(
      "method",
      "request_method method http_method verb request.method req.method requestmethod"
          + " http.request.method http.method httprequest.requestmethod"),
  PATH(
      "path",
      "request_uri request.uri request.url req.url requestpath url.original httprequest.requesturl"
          + " http.url path uri url request_path request.path url.path"),
  QUERY("query", "query_string args request_query query url.query"),
  CLIENT(
      "client",
      "remote_addr remote_ip remoteaddr remote_address client_ip clientip client_addr clienthost"
          + " request.remote_ip request.remote_addr req.remoteaddress downstream_remote_address"
          + " source.ip client.ip httprequest.remoteip ip client remote"),
  DURATION(
      "duration",
      "request_time:s duration_ms:ms latency_ms:ms response_time_ms:ms responsetime:ms"
          + " request_time_ms:ms duration_us:us duration_ns:ns duration_seconds:s event.duration:ns"
          + " httprequest.latency duration latency"),
  REQUEST_BYTES(
      "requestBytes",
      "bytes_received bytes_read bytes_in request_bytes content_length requestcontentsize"
          + " http.request.body.bytes request_length httprequest.requestsize"),
  RESPONSE_BYTES(
      "responseBytes",
      "body_bytes_sent response_bytes bytes_out downstreamcontentsize http.response.body.bytes"
          + " bytes_sent bytes size response_size httprequest.responsesize");

  /** The name that {@code --map} knows it by. */
  final String spelling;

  private final String usualNames;

  Column(String spelling, String usualNames) {
    this.spelling = spelling;
    this.usualNames = usualNames;
  }

  /** Each may end in a colon and the unit that a field of this name is known to have. */
  List<String> usualNames() {
    return List.of(usualNames.split(" "));
  }
}
