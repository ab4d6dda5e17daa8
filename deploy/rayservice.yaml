# Needs the KubeRay operator, the image from deploy/Dockerfile, and a ReadWriteMany claim named
# c4league-data. docs/production.md says which parts of this file the tests run.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: c4league
spec:
  serveConfigV2: |
    http_options:
      host: 0.0.0.0
      port: 8000
    applications:
      - name: c4league
        route_prefix: /
        import_path: c4serve.app:build
        args:
          league: /data/checkpoints
          state: /data/matches
          replicas: 2
  rayClusterConfig:
    rayVersion: "2.61.0"
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
      template: &pod
        spec:
          containers:
            - name: ray
              image: connect4-league:latest
              imagePullPolicy: IfNotPresent
              env:
                - name: C4LEAGUE_API_KEY
                  valueFrom:
                    secretKeyRef: { name: c4league, key: api-key, optional: true }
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
