package dev.penstock.bench.harness;

import dev.penstock.testkit.Ports;
import java.io.IOException;

/** Starts the proxies that Penstock is compared with, each as one process that logs nothing. */
public final class Peers {
  private Peers() {}

  /**
   * Starts nginx.
   *
   * @param http directives for the {@code http} block
   * @param server directives for its one {@code server} block
   */
  public static Server nginx(Testbed testbed, Testbed.Core core, String http, String server)
      throws IOException, InterruptedException {
    int port = Ports.free();
    String config =
        """
        daemon off;
        master_process off;
        %s
        pid %2$d.pid;
        events { worker_connections 16384; }
        http {
          access_log off;
          keepalive_requests 1000000000;
          client_body_temp_path body;
          proxy_temp_path proxy;
          fastcgi_temp_path fastcgi;
          scgi_temp_path scgi;
          uwsgi_temp_path uwsgi;
          %3$s
          server {
            listen 127.0.0.1:%2$d backlog=4096;
            %4$s
          }
        }
        """
            .formatted(
                System.getProperty("user.name").equals("root") ? "user root root;" : "",
                port,
                http,
                server);
    String file = testbed.write(port + ".conf", config).toString();
    return testbed.start(
        "nginx",
        core,
        port,
        "nginx",
        "-e",
        "stderr",
        "-p",
        testbed.folder().toString(),
        "-c",
        file);
  }

  /**
   * Starts HAProxy.
   *
   * @param listen directives for its one {@code listen} section, the server's line included
   */
  public static Server haproxy(Testbed testbed, String listen)
      throws IOException, InterruptedException {
    int port = Ports.free();
    String config =
        """
        global
          nbthread 1
          maxconn 8000
        listen bench
          mode http
          bind 127.0.0.1:%d
          timeout connect 30s
          timeout client 60s
          timeout server 60s
          http-reuse always
          option forwardfor
        %s
        """
            .formatted(port, listen);
    String file = testbed.write(port + ".cfg", config).toString();
    return testbed.start("HAProxy", Testbed.Core.MEASURED, port, "haproxy", "-db", "-f", file);
  }

  /**
   * Starts Traefik.
   *
   * @param dynamic its dynamic configuration, in YAML
   */
  public static Server traefik(Testbed testbed, String dynamic)
      throws IOException, InterruptedException {
    int port = Ports.free();
    return testbed.start(
        "Traefik",
        Testbed.Core.MEASURED,
        port,
        "traefik",
        "--global.checknewversion=false",
        "--global.sendanonymoususage=false",
        "--entrypoints.web.address=127.0.0.1:" + port,
        "--providers.file.filename=" + testbed.write(port + ".yaml", dynamic));
  }

  /**
   * Starts Caddy.
   *
   * @param site directives for its one site
   */
  public static Server caddy(Testbed testbed, String site)
      throws IOException, InterruptedException {
    int port = Ports.free();
    String config =
        """
        {
          admin off
          auto_https off
        }
        :%d {
          bind 127.0.0.1
          %s
        }
        """
            .formatted(port, site);
    String file = testbed.write(port + ".caddy", config).toString();
    return testbed.start(
        "Caddy",
        Testbed.Core.MEASURED,
        port,
        "caddy",
        "run",
        "--adapter=caddyfile",
        "--config=" + file);
  }
}
