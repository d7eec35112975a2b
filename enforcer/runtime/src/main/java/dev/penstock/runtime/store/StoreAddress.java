package dev.penstock.runtime.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.value.Durations;
import dev.penstock.policy.value.Spelling;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A store's URL, read: {@code redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][?OPTION&...]}.
 *
 * @param endpoints the URL of each node to try first, password included
 * @param sentinelMaster set if the endpoints are Sentinels
 */
public record StoreAddress(
    List<String> endpoints,
    boolean tls,
    boolean cluster,
    @Nullable String sentinelMaster,
    Duration timeout) {

  private static final Duration DEFAULT_TIMEOUT = Duration.ofMillis(100);
  private static final Pattern DATABASE = Pattern.compile("/?|/[0-9]{1,4}");
  private static final Pattern NODE =
      Pattern.compile("([-.A-Za-z0-9]+|\\[[0-9A-Fa-f:.]+])(:[0-9]{1,5})?");

  /**
   * Reads a URL and its options.
   *
   * @throws IllegalArgumentException which never repeats the password
   */
  public static StoreAddress parse(String text) {
    String expected = "the store's URL must be redis://HOST:PORT or rediss://HOST:PORT";
    URI url;
    try {
      // A Secret that was made with `echo` ends in a newline.
      url = new URI(text.strip());
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(expected + ": " + e.getReason());
    }
    boolean tls = "rediss".equals(url.getScheme());
    if (!(tls || "redis".equals(url.getScheme())) || url.getHost() == null) {
      throw new IllegalArgumentException(expected);
    }
    // Else a part of the password would be taken for an option, and be quoted in an error.
    require(
        !(url.getRawQuery() + url.getRawFragment()).contains("@"),
        "write ? as %3F and # as %23 in a password, and @ as %40 in an option");
    if (!DATABASE.matcher(url.getRawPath()).matches()) {
      throw new IllegalArgumentException("the path of the store's URL must be a database's number");
    }
    List<String> nodes = new ArrayList<>();
    nodes.add(url.getPort() < 0 ? url.getHost() : url.getHost() + ":" + url.getPort());
    boolean cluster = false;
    String master = null;
    Duration timeout = DEFAULT_TIMEOUT;
    for (String option :
        url.getRawQuery() == null ? new String[0] : url.getRawQuery().split("&", -1)) {
      String[] pair = option.split("=", 2);
      String value = pair.length < 2 ? "" : URLDecoder.decode(pair[1], UTF_8);
      switch (pair[0]) {
        case "cluster" -> {
          require(value.equals("true"), "a Cluster is asked for with cluster=true");
          cluster = true;
        }
        case "sentinel" -> master = value;
        case "node" -> nodes.add(value);
        case "timeout" -> timeout = timeoutOf(value);
        default ->
            throw new IllegalArgumentException(
                "the store's URL has the unknown option "
                    + Spelling.quote(pair[0])
                    + "; there are cluster, sentinel, node and timeout");
      }
    }
    require(!"".equals(master), "sentinel is the master's name");
    require(
        nodes.stream().allMatch(StoreAddress::isNode),
        "node is HOST:PORT, with a port up to 65535");
    require(!(cluster && master != null), "cluster and sentinel exclude each other");
    require(nodes.size() == 1 || cluster || master != null, "node needs cluster or sentinel");
    String credentials = url.getRawUserInfo() == null ? "" : url.getRawUserInfo() + "@";
    List<String> endpoints =
        nodes.stream()
            .map(node -> url.getScheme() + "://" + credentials + node + url.getRawPath())
            .toList();
    return new StoreAddress(endpoints, tls, cluster, master, timeout);
  }

  private static boolean isNode(String text) {
    try {
      // With this, URI checks what is in brackets too.
      return NODE.matcher(text).matches() && new URI("//" + text).getPort() <= 65_535;
    } catch (URISyntaxException _) {
      return false;
    }
  }

  private static Duration timeoutOf(String text) {
    Duration timeout;
    try {
      timeout = Durations.parse(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("in the store's URL, timeout: " + e.getMessage(), e);
    }
    require(timeout.toMillis() >= 1 && timeout.toSeconds() <= 10, "timeout is from 1ms to 10s");
    return timeout;
  }

  private static void require(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalArgumentException("in the store's URL, " + rule);
    }
  }

  /** Removes passwords from URLs in a text, such as a library's error message. */
  static String withoutPasswords(String text) {
    return text.replaceAll("://[^/\\s]*@", "://");
  }

  @Override
  public String toString() {
    return withoutPasswords(endpoints.get(0));
  }
}
