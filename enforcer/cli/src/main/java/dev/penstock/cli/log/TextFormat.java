package dev.penstock.cli.log;

import dev.penstock.cli.log.FieldMapping.Binding;
import dev.penstock.policy.address.IpAddress;
import java.util.Arrays;

/**
 * Reads a line in the common or combined format of Apache and nginx, or in the default format of
 * ingress-nginx, Envoy or Istio. A line's words tell which it is, and get the names that the fields
 * have in those servers' JSON logs.
 */
final class TextFormat {
  private static final String COMBINED =
      "time_local request status body_bytes_sent http_referer http_user_agent";
  private static final int COMMON_WORDS = 4;
  private static final int COMBINED_WORDS = 6;
  private static final int INGRESS_WORDS = 14;
  private static final int ENVOY_WORDS = 13;
  private static final int ISTIO_WORDS = 19;
  private static final String ENVOY_MEASURES =
      "bytes_received bytes_sent duration upstream_service_time x_forwarded_for user_agent"
          + " request_id authority upstream_host";

  private final LineTokenizer words = new LineTokenizer();
  private final Binding[] client;
  private final Binding[] user;
  private final Binding[] virtualHost;
  private final Binding[] forwardedFor;
  private final Binding[][] combined;
  private final Binding[][] ingress;
  private final Binding[][] envoy;
  private final Binding[][] istio;

  TextFormat(FieldMapping mapping) {
    client = mapping.bindingsOf("remote_addr");
    user = mapping.bindingsOf("remote_user");
    virtualHost = mapping.bindingsOf("vhost");
    forwardedFor = mapping.bindingsOf("http_x_forwarded_for");
    combined = bind(mapping, COMBINED + " extra1 extra2 extra3 extra4 extra5 extra6 extra7 extra8");
    ingress = bind(mapping, COMBINED + " request_length request_time proxy_upstream_name");
    envoy = bind(mapping, "start_time request response_code response_flags " + ENVOY_MEASURES);
    istio =
        bind(
            mapping,
            "start_time request response_code response_flags response_code_details"
                + " connection_termination_details upstream_transport_failure_reason "
                + ENVOY_MEASURES
                + " upstream_cluster upstream_local_address downstream_local_address"
                + " downstream_remote_address requested_server_name route_name");
  }

  void read(ByteSlice text, LineFields line) throws UnreadableLineException {
    words.split(text);
    int time = 0;
    while (time + 1 < words.size() && !(words.isBracketed(time) && words.isQuoted(time + 1))) {
      time++;
    }
    int count = words.size() - time;
    if (time == 0 && count >= ENVOY_WORDS) {
      line.durationUnitNanos = NumberParser.MILLISECOND;
      offer(count >= ISTIO_WORDS && words.isQuoted(6) ? istio : envoy, 0, line);
    } else if (time > 0 && count >= COMMON_WORDS) {
      readCaller(time, line);
      readAfterCaller(time, count, line);
    } else if (text.hasAt(0, "[{") || (text.length() == 1 && text.peek(0) == '[')) {
      throw new UnreadableLineException(
          "it begins a JSON array; make lines of it with jq -c '.[]'");
    } else {
      throw new UnreadableLineException(
          "it is in none of the formats common, combined, ingress-nginx, Envoy and JSON lines");
    }
  }

  /** The client, its identity and its user; Apache may put the virtual host first. */
  private void readCaller(int time, LineFields line) {
    boolean hostFirst = time > 3 && !endsInComma(0) && IpAddress.parse(words.get(1)) != null;
    if (hostFirst) {
      line.offer(virtualHost, words.get(0));
    }
    int last = hostFirst ? 1 : 0;
    while (last + 1 < time && endsInComma(last)) {
      last++; // X-Forwarded-For, logged in place of the peer
    }
    line.offer(client, words.get(last));
    if (user.length > 0) {
      line.offer(user, words.unescaped(time - 1));
    }
  }

  private boolean endsInComma(int index) {
    return words.get(index).peek(words.get(index).length() - 1) == ',';
  }

  private void readAfterCaller(int time, int count, LineFields line) {
    int extra = time + COMBINED_WORDS;
    if (count >= INGRESS_WORDS && words.isBracketed(extra + 2)) {
      offer(ingress, time, line);
      return;
    }
    offer(combined, time, line);
    // The format that nginx's own packages configure ends with this header.
    if (count > COMBINED_WORDS && words.isQuoted(extra)) {
      ByteSlice hops = words.get(extra);
      if (hops.isBlank() || RequestDecoder.lastAddressOf(hops) != null) {
        line.offer(forwardedFor, hops);
      }
    }
  }

  private void offer(Binding[][] fields, int first, LineFields line) {
    for (int i = 0; i < fields.length && first + i < words.size(); i++) {
      if (fields[i].length > 0) {
        line.offer(fields[i], words.unescaped(first + i));
      }
    }
  }

  private static Binding[][] bind(FieldMapping mapping, String names) {
    return Arrays.stream(names.split(" ")).map(mapping::bindingsOf).toArray(Binding[][]::new);
  }
}
