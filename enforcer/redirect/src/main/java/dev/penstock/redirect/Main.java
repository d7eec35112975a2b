package dev.penstock.redirect;

import dev.penstock.redirect.Netlink.Message;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Redirects incoming connections of this network namespace. Each argument is {@code FROM=TO}. */
public final class Main {
  private static final Pattern PORTS = Pattern.compile("([1-9][0-9]{0,4})=([1-9][0-9]{0,4})");

  interface Kernel {
    void commit(List<Message> messages) throws IOException;
  }

  private Main() {}

  public static void main(String[] args) {
    Map<Integer, Integer> ports = new LinkedHashMap<>();
    for (String arg : args) {
      Matcher pair = PORTS.matcher(arg);
      if (!pair.matches() || Math.max(port(pair, 1), port(pair, 2)) > 65_535) {
        exit(2, "\"" + arg + "\" is not two ports, as in 8080=7200");
      }
      ports.put(port(pair, 1), port(pair, 2));
    }
    try {
      install(ports, Netlink::commit);
    } catch (IOException e) {
      exit(
          1,
          "the kernel refused the nftables rules: "
              + e.getMessage()
              + ". They need NET_ADMIN and Linux 5.2 or later; without those, give the pod the"
              + " annotation penstock.dev/capture: port-name");
    }
    ports.forEach((from, to) -> System.out.println("Connections to port " + from + " go to " + to));
  }

  /** Some kernels are built without nft_fib_inet, which only a pod that forwards would miss. */
  static void install(Map<Integer, Integer> ports, Kernel kernel) throws IOException {
    try {
      kernel.commit(Ruleset.redirecting(ports, true));
    } catch (IOException perhapsWithoutFib) {
      kernel.commit(Ruleset.redirecting(ports, false));
      System.out.println(
          "The kernel lacks nft_fib_inet, so connections that this pod forwards are taken too");
    }
  }

  private static int port(Matcher pair, int group) {
    return Integer.parseInt(pair.group(group));
  }

  private static void exit(int status, String why) {
    System.err.println("penstock-redirect: " + why);
    System.exit(status);
  }
}
