"""The loops of loops.scl. Each function runs as many scans as it is told to, and returns its `result`."""


def bubble_sort(scans: int) -> int:
    a = [0] * 300
    for _ in range(scans):
        for i in range(300):
            a[i] = (a[i] + i * 7919) % 1009
        for i in range(298, -1, -1):
            for j in range(i + 1):
                if a[j] > a[j + 1]:
                    a[j], a[j + 1] = a[j + 1], a[j]
    return a[150]


def insertion_sort(scans: int) -> int:
    a = [0] * 401
    for _ in range(scans):
        for i in range(1, 401):
            a[i] = (a[i] + i * 7919) % 1009
        for i in range(2, 401):
            held, j = a[i], i
            while j > 1 and a[j - 1] > held:
                a[j] = a[j - 1]
                j -= 1
            a[j] = held
    return a[200]


def matrix_product(scans: int) -> int:
    a, b = [[0] * 35 for _ in range(35)], [[0] * 35 for _ in range(35)]
    for _ in range(scans):
        for i in range(35):
            for j in range(35):
                a[i][j] = (b[i][j] + i + 2 * j) % 101
        for i in range(35):
            for j in range(35):
                total = 0
                for k in range(35):
                    total += a[i][k] * a[k][j]
                b[i][j] = total
    return b[20][30]


def sieve(scans: int) -> int:
    is_prime, result = [False] * 20001, 0
    for _ in range(scans):
        for i in range(2, 20001):
            is_prime[i] = True
        for i in range(2, 20001):
            if is_prime[i]:
                result += 1
                for j in range(2 * i, 20001, i):
                    is_prime[j] = False
    return result


def statistics(scans: int) -> int:
    samples, result = [0] * 1000, 0
    for _ in range(scans):
        for i in range(1000):
            samples[i] = (samples[i] + i * 31) % 1009
        total, least, most = 0, 32767, 0
        for _ in range(30):
            for i in range(1000):
                total += samples[i]
                if samples[i] < least:  # noqa: PLR1730 (a call would be slower)
                    least = samples[i]
                if samples[i] > most:  # noqa: PLR1730 (a call would be slower)
                    most = samples[i]
        result = total + most - least
    return result


def moving_average(scans: int) -> int:
    values = [0.0] * 3000
    for _ in range(scans):
        for i in range(3000):
            values[i] += i % 97
        for i in range(3000 - 15):
            total = 0.0
            for k in range(i, i + 16):
                total += values[k]
            values[i] = total / 16.0
    return int(values[1500])


ALL = [bubble_sort, insertion_sort, matrix_product, sieve, statistics, moving_average]
