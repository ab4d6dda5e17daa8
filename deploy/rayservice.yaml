# Needs the KubeRay operator, the image from deploy/Dockerfile, and a ReadWriteMany claim named
# c4league-data. docs/production.md says which parts of this file the tests run.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: c4league
spec:
  rayClusterDeletionDelaySeconds: 900 # After an upgrade, for the old cluster's requests.
  serveConfigV2: |
    http_options:
      host: 0.0.0.0
      port: 8000
    controller_options:
      runtime_env:
        env_vars: # The proxies then answer 503, not 404, while the service starts or stops.
          __RAY_WORKER_PROCESS_SETUP_HOOK_ENV_VAR: c4serve.host.proxy_patches.install
    applications:
      - name: c4league
        route_prefix: /
        import_path: c4serve.app:build
        args: # The league is /data/checkpoints, since the image works in /data.
          state: /data/matches
          replicas: 2
  rayClusterConfig:
    rayVersion: "2.61.0"
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
      template: &pod
        spec:
          terminationGracePeriodSeconds: 930
          securityContext:
            fsGroup: 1000 # The image's user may then write to the volume.
            fsGroupChangePolicy: OnRootMismatch
          containers:
            - name: ray
              image: connect4-league:latest
              imagePullPolicy: IfNotPresent
              env:
                - name: C4LEAGUE_API_KEY
                  valueFrom:
                    secretKeyRef: { name: c4league, key: api-key, optional: true }
              lifecycle:
                # Ray doesn't drain on SIGTERM, so the pod first waits for the longer searches.
                preStop:
                  exec:
                    command:
                      - sh
                      - -c
                      - >-
                        while wget -qO- -T 10 -t 1 http://127.0.0.1:8000/metrics
                        | grep -qE '^c4league_jobs.*lane="(onnx-.*|medium|long)".* [1-9]'; do sleep 1; done
              resources:
                requests: { cpu: "1", memory: 3Gi }
                limits: { cpu: "1", memory: 3Gi }
              volumeMounts:
                - { name: data, mountPath: /data }
          volumes:
            - name: data
              persistentVolumeClaim: { claimName: c4league-data }
    workerGroupSpecs:
      - groupName: replicas
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template: *pod
